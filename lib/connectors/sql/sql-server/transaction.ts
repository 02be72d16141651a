import { randomUUID } from 'node:crypto';
import { SECOND } from '@/lib/windows/timespan';
import type { Receipt, SqlStore } from '../../sql-store';
import type { Session } from './session';

const COMMITS = 'dbo.slicework_commits';
const MARK = '#slicework_mark';
const PATIENCE = 10 * SECOND;

/**
 * T-SQL can end the transaction it runs in. So this one is begun twice, which makes a stray COMMIT harmless,
 * and it writes its commit row unfinished at first, which shows afterwards if user code committed part of it.
 */
export class Transaction {
  private constructor(
    private readonly session: Session,
    private readonly task: string,
    private readonly id: string,
    private readonly recorded: boolean,
  ) {}

  static async begin(session: Session, task: string): Promise<Transaction> {
    const id = randomUUID();
    const [[table] = []] = await session.rows({ task, text: `SELECT OBJECT_ID('${COMMITS}', 'U')` });
    await session.run({ task, text: `CREATE TABLE ${MARK} (n int)` });
    await session.run({ task, text: `BEGIN TRANSACTION; BEGIN TRANSACTION; INSERT INTO ${MARK} VALUES (1)` });
    if (table) await session.run({ task, text: `INSERT INTO ${COMMITS} (id, finished) VALUES ('${id}', 0)` });
    return new Transaction(session, task, id, !!table);
  }

  get receipt(): Receipt {
    return `sqlserver:${this.recorded ? 'recorded' : 'unrecorded'}:${this.id}`;
  }

  async commit(): Promise<void> {
    const { session, task } = this;
    await session.run({
      task,
      text: `IF @@TRANCOUNT <> 2 OR NOT EXISTS (SELECT * FROM ${MARK})
        RAISERROR('It ended the transaction that Slicework began. Remove its unmatched COMMIT or ROLLBACK.', 16, 1)`,
    });
    if (this.recorded)
      await session.run({ task, text: `UPDATE ${COMMITS} SET finished = 1 WHERE id = '${this.id}'` });
    await session.run({ task, text: 'COMMIT TRANSACTION; COMMIT TRANSACTION' });
  }

  /** True if the server confirms that none of it was committed. Never rejects. */
  async rollBack(): Promise<boolean> {
    const { session, task } = this;
    session.signal = AbortSignal.timeout(PATIENCE);
    const text = `IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION; SELECT COUNT(*) FROM ${MARK}`;
    const rows = await session.rows({ task, text }).catch(() => []);
    return rows[0]?.[0] === '0';
  }
}

/** The id to look for in the commits table, if the transaction wrote one. */
export function recordedId(receipt: Receipt): string | undefined {
  return /^sqlserver:recorded:([\da-f-]{36})$/.exec(receipt)?.[1];
}

export async function outcomeOf(session: Session, id: string): ReturnType<SqlStore['outcome']> {
  const [row] = await session.rows({
    task: 'Looking up a commit',
    // The hint makes it wait for an open transaction, even where reads see snapshots, as on Azure SQL.
    text: `SELECT finished FROM ${COMMITS} WITH (READCOMMITTEDLOCK) WHERE id = '${id}'`,
  });
  if (!row) return 'rolledBack';
  return row[0] === 'True' ? 'committed' : 'unknown';
}
