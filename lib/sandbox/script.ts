import { isRefusal, lineAndColumn, type Refusal } from '@/lib/connectors/sql/postgres/errors';
import { charactersIn } from '@/lib/connectors/sql/rows';
import { UserError } from '@/lib/errors';
import type { StatementResult } from './protocol';
import type { SandboxSession } from './sessions';
import { type Statement, statementsOf } from './sql-text';

export interface ScriptResult {
  /** Such as `CREATE TABLE` or `INSERT`. */
  command?: string;
  columns: string[];
  rows: (string | null)[][];
  /** Rows returned or changed. */
  rowCount: number;
  /** More rows were returned than `rows` holds. */
  truncated: boolean;
}

/** Rows of each result, and characters of all of them together. */
const KEEP = { rows: 1000, characters: 16_000_000 };

const BEGIN =
  /^(?:begin(?:\s+(?:work|transaction))?\s*$|begin\s+(?:(?:work|transaction)\s+)?(?:isolation|read)\b|start\s+transaction\b)/i;
const END = /^(commit|end|rollback|abort)(?:\s+(?:work|transaction))?\s*$/i;
const REFUSED: [RegExp, string][] = [
  [
    /^(?:(?:commit|end|rollback|abort)\b[\s\w]*\bchain|prepare\s+transaction)\b/i,
    'a script is one transaction, so it cannot chain or prepare one.',
  ],
  [
    /^copy\b[^]*\b(?:stdin|stdout|program)\b/i,
    'a script has no input or output for COPY. Use INSERT or SELECT.',
  ],
];

/** Runs the whole script as one transaction. Its own BEGIN, COMMIT and ROLLBACK work within that. */
export async function runScript(
  session: SandboxSession,
  script: string,
  explain: (refusal: Refusal, place?: string) => UserError,
): Promise<ScriptResult[]> {
  const statements = [...statementsOf(script)];
  const results: ScriptResult[] = [];
  const keep = { ...KEEP };
  let current: Statement | undefined;
  let begun: Statement | undefined;
  const refuse = ({ start }: Statement, message: string): UserError =>
    explain({ message, severity: 'ERROR', code: '' }, lineAndColumn(script, 0, start));

  // VACUUM cannot run in a transaction, and changes no data.
  const inTransaction = !statements.every(({ code }) => /^vacuum\b/i.test(code));
  try {
    if (inTransaction) await session.run('BEGIN');
    for (current of statements) {
      const { code, text } = current;
      const refused = REFUSED.find(([pattern]) => pattern.test(code));
      if (refused) throw refuse(current, refused[1]);
      const ending = END.exec(code)?.[1];
      if (BEGIN.test(code)) {
        if (!begun) await session.run('SAVEPOINT slicework_script');
        begun ??= current;
        results.push(withoutRows('BEGIN'));
      } else if (ending) {
        const commits = /commit|end/i.test(ending);
        if (!begun && !commits) throw refuse(current, 'this ROLLBACK has no BEGIN before it.');
        if (begun) await session.run(`${commits ? 'RELEASE' : 'ROLLBACK TO'} slicework_script`);
        begun = undefined;
        results.push(withoutRows(commits ? 'COMMIT' : 'ROLLBACK'));
      } else {
        const result = await session.query(text, [], keep);
        for (const row of result.rows) keep.characters -= charactersIn(row);
        results.push(toResult(result));
      }
    }
    current = undefined;
    if (begun) throw refuse(begun, 'this BEGIN has no COMMIT, so nothing was kept. Add one.');
    if (inTransaction) await session.run('COMMIT');
    return results;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw explain(error, current && lineAndColumn(script, Number(error.position ?? 1) - 1, current.start));
  }
}

function withoutRows(command: string): ScriptResult {
  return { command, columns: [], rows: [], rowCount: 0, truncated: false };
}

function toResult({ tag, fields, rows, returned }: StatementResult): ScriptResult {
  return {
    command: tag.replace(/( \d+)+$/, ''),
    columns: fields.map((field) => field.name),
    rows,
    rowCount: Number(/\d+$/.exec(tag)?.[0] ?? returned),
    truncated: returned > rows.length,
  };
}
