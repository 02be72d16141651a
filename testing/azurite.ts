import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';

const ACCOUNT = 'slicework';
// The account and key behind UseDevelopmentStorage=true, which every Azure SDK has built in.
const DEVELOPMENT_ACCOUNT =
  'devstoreaccount1:Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==';

export type Azurite = Awaited<ReturnType<typeof startAzurite>>;

/** Blob storage in memory, on loopback and any free port. On port 10000 it answers UseDevelopmentStorage=true. */
export async function startAzurite({ port = 0 }: { port?: number } = {}) {
  const accountKey = randomBytes(32).toString('base64');
  const program = createRequire(import.meta.url).resolve('azurite/dist/src/blob/main.js');
  const options = ['--inMemoryPersistence', '--silent', '--skipApiVersionCheck', '--disableTelemetry'];
  const child = spawn(
    process.execPath,
    [program, '--blobHost', '127.0.0.1', '--blobPort', String(port), ...options],
    {
      env: { ...process.env, AZURITE_ACCOUNTS: `${ACCOUNT}:${accountKey};${DEVELOPMENT_ACCOUNT}` },
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  const exited = once(child, 'exit');
  const kill = () => void child.kill('SIGKILL');
  process.once('exit', kill);

  const origin = await new Promise<string>((resolve, reject) => {
    let output = '';
    const watch = (chunk: Buffer) => {
      output += chunk.toString();
      const address = /listens on (http:\S+)\s/.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', watch);
    child.stderr.on('data', watch);
    exited.then(() => reject(new Error(`Azurite did not start: ${output}`)), reject);
  });

  const blobEndpoint = `${origin}/${ACCOUNT}`;
  return {
    accountName: ACCOUNT,
    accountKey,
    blobEndpoint,
    connectionString: `DefaultEndpointsProtocol=http;AccountName=${ACCOUNT};AccountKey=${accountKey};BlobEndpoint=${blobEndpoint};`,
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}
