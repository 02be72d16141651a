import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { FolderStore } from '@/lib/connectors/files/folder-store';
import type { SqlStore } from '@/lib/connectors/sql-store';
import { sqlConnectors } from '@/lib/connectors/sql/registry';
import { findType } from '@/lib/definitions/catalog';
import { testDataset } from '@/testing/activity-context';
import { customRun, withData } from '@/testing/custom-run';
import { isMissing } from '@/testing/outside-program';
import { findPostgres, startPostgres, type TestPostgres } from '@/testing/postgres';
import { tempDir } from '@/testing/temp-dir';

describe.skipIf(isMissing('PostgreSQL', findPostgres()))('on tables', () => {
  let server: TestPostgres;
  let store: SqlStore;

  beforeAll(async () => {
    server = await startPostgres();
    const connector = findType(sqlConnectors, 'AzurePostgreSql')!;
    const properties = connector.schema.parse({ connectionString: server.connectionString });
    store = await connector.open(properties, { dataDir: import.meta.dirname });
  });
  afterAll(async () => {
    await store?.close();
    await server?.stop();
  });
  beforeEach(async () => {
    await server.query(`
      DROP TABLE IF EXISTS source, target, extra;
      CREATE TABLE source (id bigint, amount numeric(38, 10), note text, at timestamp, flag boolean);
      CREATE TABLE target (serial integer GENERATED ALWAYS AS IDENTITY, LIKE source);
      CREATE TABLE extra (n integer);
      INSERT INTO source VALUES
        (9223372036854775807, 1234567890123456789012345678.0123456789, '', '2024-02-29 01:02:03.123456', true),
        (1, NULL, NULL, NULL, NULL)`);
  });

  const table = (name: string, tableName: string) =>
    testDataset(name, store, { kind: 'table', table: tableName });
  const prepare = (body: string, outputs = [table('Out', 'target')]) =>
    customRun(withData(body), { inputs: [table('In', 'source')], outputs });
  const rowsOf = (name: string) => server.query(`SELECT id, amount, note, at, flag FROM ${name} ORDER BY id`);

  test('values pass from table to table exactly', async () => {
    await (await prepare('await output.writeRows(input.readRows())')).run();
    expect(await rowsOf('target')).toHaveLength(2);
    expect(await rowsOf('target')).toEqual(await rowsOf('source'));
  });

  test("JavaScript's own values arrive, and calls share one transaction", async () => {
    const { run, commits } = await prepare(`
      await output.writeRows([{ ID: 2n ** 62n + 1n, amount: 19.99, note: 5, at: new Date(1500), flag: false }]);
      await output.writeRows([{ flag: true, at: data.window.end, note: "');--", amount: 1e-7, ID: 3 }]);`);
    await run();
    expect(await rowsOf('target')).toEqual([
      ['3', '0.0000001000', "');--", '2020-01-01 01:00:00', 't'],
      ['4611686018427387905', '19.9900000000', '5', '1970-01-01 00:00:01.5', 'f'],
    ]);
    expect(commits).toMatchObject([{ output: 'Out', last: true }]);
  });

  test('files are written before any table commits, and only the last commit ends the attempt', async () => {
    const files = new FolderStore(tempDir());
    const seen: unknown[] = [];
    const { run } = await customRun(
      withData(`
        await data.output('Extra').writeRows([{ n: 1 }]);
        await output.writeRows([{ id: 1 }]);
        await data.output('File').writeFile('done');`),
      {
        inputs: [table('In', 'source')],
        outputs: [
          table('Out', 'target'),
          table('Extra', 'extra'),
          testDataset('File', files, { kind: 'files', folder: 'out', fileName: 'done.txt' }),
        ],
        beforeCommit: async ({ name }, _receipt, last) =>
          void seen.push([name, last, (await files.stat('out/done.txt'))?.size]),
      },
    );
    await run();
    expect(seen).toEqual([
      ['Out', false, 4],
      ['Extra', true, 4],
    ]);
  });

  test('a read left open is released', async () => {
    await server.query('INSERT INTO source (id) SELECT generate_series(1, 100000)');
    await (
      await prepare('await input.readRows()[Symbol.asyncIterator]().next(); await output.writeRows([])')
    ).run();
    // An open read would hold its lock on the table.
    await server.query("SET lock_timeout = '30s'; DROP TABLE source");
    expect(await rowsOf('target')).toEqual([]);
  });

  test.each([
    [`await output.writeRows([{ id: 1 }]); throw new Error('after writing')`, /^after writing$/],
    [`await output.writeRows([{ id: 1 }, { id: 'two' }])`, /Row 2, column id: "two" is not a number/],
    [`await output.writeRows([{ amount: 0.1 + 0.2 }])`, /more than 10 digits after the point/],
    [`await output.writeRows([{ idd: 1 }])`, /"idd" of the rows written to Out is not in the table target/],
    [`await output.writeFile('text')`, /Out is a table\. Use writeRows/],
    [`await input.listFiles()`, /In is a table, so it has no files/],
  ])('%s fails and adds no row', async (body, message) => {
    const { run, commits } = await prepare(body);
    await expect(run()).rejects.toThrow(message);
    expect(await rowsOf('target')).toEqual([]);
    expect(commits).toEqual([]);
  });
});
