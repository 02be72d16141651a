import { describe, expect, it } from 'vitest';
import { SandboxDatabases } from '@/lib/sandbox/databases';
import { activityContext, testDataset } from '@/testing/activity-context';
import { ManualClock } from '@/testing/manual-clock';
import { signal } from '@/testing/sql-store';
import { tempDir } from '@/testing/temp-dir';
import { storedProcedureActivity as activity } from './stored-procedure';

describe('the stored procedure activity', () => {
  const properties = { storedProcedureName: 'Note' };

  it('calls the procedure on its first output, notes the commit and logs its messages', async ({
    onTestFinished,
  }) => {
    const database = new SandboxDatabases(new ManualClock()).open(tempDir());
    onTestFinished(() => database.close());
    await database.runScript(
      `CREATE TABLE notes (a text, b text, c boolean, d text);
       CREATE PROCEDURE note(at text, amount text, done boolean, remark text) LANGUAGE plpgsql AS $$
         BEGIN INSERT INTO notes VALUES (at, amount, done, remark); RAISE NOTICE 'noted %', at; END $$`,
      signal,
    );
    const storedProcedureParameters = {
      At: '2020-01-01 00:00:00',
      Amount: 0.00000011,
      Done: true,
      Remark: null,
    };
    const context = activityContext(activity.schema.parse({ ...properties, storedProcedureParameters }), {
      outputs: [testDataset('Out', database, { kind: 'table', table: 'unused' })],
    });
    await activity.run(context);

    const [notes] = await database.runScript('TABLE notes', signal);
    expect(notes!.rows).toEqual([['2020-01-01 00:00:00', '0.00000011', 't', null]]);
    expect(context.logs.user).toEqual(['noted 2020-01-01 00:00:00']);
    expect(context.commits).toMatchObject([{ output: 'Out', last: true }]);
    expect(await database.outcome(context.commits[0]!.receipt, signal)).toBe('committed');
  });

  it("refuses a parameter written in Copy's way", () => {
    const { error } = activity.schema.safeParse({
      ...properties,
      storedProcedureParameters: { a: { value: 1 } },
    });
    expect(error?.issues).toMatchObject([
      { path: ['storedProcedureParameters', 'a'], message: /the value itself/ },
    ]);
  });

  it('needs a table as its first output', () => {
    const check = (...roles: ('sql' | 'files')[]) =>
      activity.checkWiring!(properties, { inputs: [], outputs: roles.map((role) => ({ name: role, role })) });
    expect(check('sql', 'files')).toEqual([]);
    expect(check('files', 'sql')).toMatchObject([{ path: ['outputs', 0] }]);
    expect(check()).toMatchObject([{ path: ['outputs'] }]);
  });
});
