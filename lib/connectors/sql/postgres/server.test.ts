import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { isMissing } from '@/testing/outside-program';
import { findPostgres, startPostgres, type TestPostgres } from '@/testing/postgres';
import { load, openSqlStore, rowsOf, signal } from '@/testing/sql-store';

describe.skipIf(isMissing('PostgreSQL', findPostgres()))('a PostgreSQL server', () => {
  let server: TestPostgres;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());

  async function open(more = '') {
    const store = await openSqlStore('PostgreSql', {
      connectionString: `${server.connectionString};${more}`,
    });
    onTestFinished(() => store.close());
    return store;
  }

  /** Cuts the connection at COMMIT, before or after passing that on. */
  async function cuttingProxy(deliver: boolean) {
    const proxy = createServer((client) => {
      const upstream = connect(server.port, server.host);
      upstream.on('error', () => undefined).pipe(client);
      client
        .on('error', () => undefined)
        .on('data', (bytes) => {
          if (!bytes.includes('COMMIT\0')) return void upstream.write(bytes);
          client.destroy();
          upstream.resume().end(deliver ? bytes : '');
        });
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void proxy.close());
    await once(proxy, 'listening');
    return (proxy.address() as AddressInfo).port;
  }

  it.each([
    [true, 'committed', '1'],
    [false, 'rolledBack', '0'],
  ])('knows the outcome of a cut connection (COMMIT delivered: %s)', async (deliver, outcome, count) => {
    await server.query(`CREATE TABLE cut_${deliver} (id int)`);
    const store = await open(`Port=${await cuttingProxy(deliver)}`);
    let receipt = '';
    const loading = load(store, `cut_${deliver}`, [['1']], {
      beforeCommit: async (given) => void (receipt = given),
    });
    await expect(loading).rejects.toThrow('connection to PostgreSQL was lost');
    expect(await (await open()).outcome(receipt, signal)).toBe(outcome);
    expect(await server.query(`SELECT count(*) FROM cut_${deliver}`)).toEqual([[count]]);
  });

  it.each(['server', 'backend'])(
    'never takes a reused id for a commit after the %s crashes',
    async (victim) => {
      await server.query(`CREATE TABLE ${victim} (id int)`);
      const store = await open();
      let receipt = '';
      const crash = async (given: string) => {
        receipt = given;
        if (victim === 'server') return server.crashAndRestart();
        const [[pid] = []] = await server.query(
          'SELECT pid FROM pg_stat_activity WHERE backend_xid IS NOT NULL',
        );
        await server.crashBackend(Number(pid));
      };
      await expect(load(store, victim, [], { beforeCommit: crash })).rejects.toThrow('was lost');
      expect(await store.outcome(receipt, signal)).toBe('rolledBack');

      await server.query(`INSERT INTO ${victim} VALUES (1)`);
      expect(await server.query(`SELECT pg_xact_status('${receipt.split(':')[1]}')`)).toEqual([
        ['committed'],
      ]);
      expect(await store.outcome(receipt, signal)).toBe('unknown');
    },
  );

  it('survives a connection that ends in the middle of a load', async () => {
    await server.query('CREATE TABLE ended (id int)');
    async function* batches() {
      yield [['1']];
      await server.query(
        `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE query LIKE 'COPY%'`,
      );
      yield [['2']];
    }
    const store = await open();
    await expect(load(store, 'ended', batches())).rejects.toThrow(/terminating connection|was lost/);
    expect(await store.countRows('ended', 1)).toBe(0);
  });

  it("takes nothing from the server's environment", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('PGPASSWORD', server.password);
    vi.stubEnv('PGOPTIONS', '-c work_mem=77kB');
    vi.stubEnv('PGSSLMODE', 'require');
    vi.stubEnv('PGREPLICATION', 'true');
    await expect((await open('Password=')).describeTable('t')).rejects.toThrow(/Cannot connect .* password/);
    expect(await rowsOf(await open(), { kind: 'query', text: `SELECT current_setting('work_mem')` })).toEqual(
      [['4MB']],
    );
  });

  it('does not fall back to plain text when encryption is required', async () => {
    await expect((await open('SSL Mode=Require')).describeTable('t')).rejects.toThrow('does not support SSL');
  });

  it('looks in the schema of an on-premises linked service', async () => {
    await server.query('CREATE SCHEMA "Sales"; CREATE TABLE "Sales".orders AS SELECT 5 AS id');
    const { host, port, database, user: username, password } = server;
    const store = await openSqlStore('OnPremisesPostgreSql', {
      server: `${host}:${port}`,
      database,
      username,
      password,
      schema: 'Sales',
    });
    onTestFinished(() => store.close());
    expect(await store.countRows('Orders', 9)).toBe(1);
    expect(await rowsOf(store, { kind: 'query', text: 'SELECT * FROM orders' })).toEqual([['5']]);
  });
});
