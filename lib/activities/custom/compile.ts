import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { BuildFailure, BuildOptions, Message } from 'esbuild';
import { childEnvironment } from '@/lib/child-environment';
import { UserError } from '@/lib/errors';

export const COMPILED_SUFFIX = '.compiled.mjs';
const MOST_ERRORS = 10;

/**
 * Bundles a module with the package's other files, and resolves to the bundle's path. Dependencies stay in
 * node_modules, where their native parts and data files are. The folder above `folder` must be ours.
 */
export async function compile(folder: string, module: string): Promise<string> {
  // Without these, a package.json or tsconfig.json that happens to lie in a folder above would apply.
  await writeFile(path.join(folder, '..', 'package.json'), '{}');
  const tsconfig = path.join(folder, 'tsconfig.json');
  const settings = existsSync(tsconfig) ? { tsconfig } : { tsconfigRaw: {} };

  const outfile = path.join(folder, module + COMPILED_SUFFIX);
  try {
    await build({
      ...settings,
      absWorkingDir: folder,
      entryPoints: [`./${module}`],
      outfile,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      target: `node${process.versions.node}`,
      sourcemap: 'inline',
      sourcesContent: false,
      logLevel: 'silent',
      // What CommonJS code expects to find.
      banner: {
        js: "const require = globalThis.process.getBuiltinModule('module').createRequire(import.meta.url);",
      },
      define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    });
  } catch (cause) {
    if (!isBuildFailure(cause)) throw cause;
    const errors = cause.errors.slice(0, MOST_ERRORS).map(describe).join('\n');
    throw new UserError(`The activity's code does not compile:\n${errors}`, { cause });
  }
  return outfile;
}

async function build(options: BuildOptions): Promise<void> {
  const esbuild = await import('esbuild');
  // The first call starts esbuild's process, synchronously and with no option for its environment.
  const environment = process.env;
  process.env = childEnvironment();
  let building;
  try {
    building = esbuild.build(options);
  } finally {
    process.env = environment;
  }
  await building.catch(async (error: unknown) => {
    // Its process has died. Stopping makes the next attempt start another.
    if (!isBuildFailure(error)) await esbuild.stop();
    throw error;
  });
}

function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && 'errors' in error;
}

function describe({ location, text }: Message): string {
  return location ? `${location.file}, line ${location.line}, column ${location.column + 1}: ${text}` : text;
}
