import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import Sqlite from 'libsql';
import { UserError } from '@/lib/errors';
import { lockFile, type FileLock } from '@/lib/file-lock';
import { packageRoot } from '@/lib/paths';
import { PrismaClient } from './generated/client';

export type Client = Omit<PrismaClient, '$transaction'>;
export type Parameter = string | number | null;
export type Execute = (sql: string, parameters?: Parameter[]) => unknown;

const MIGRATIONS = path.join(packageRoot, 'prisma', 'migrations');
const WRITER_SETTINGS = [
  'PRAGMA synchronous = FULL',
  'PRAGMA foreign_keys = ON',
  'PRAGMA busy_timeout = 2000',
];

function connectPrisma(file: string): Client {
  // The driver decodes the path as a URL, so its special characters are escaped.
  return new PrismaClient({
    adapter: new PrismaLibSql({ url: `file:${file.replace(/[%?#]/g, encodeURIComponent)}` }),
  });
}

function lockDirectory(dataDir: string): FileLock {
  try {
    return lockFile(path.join(dataDir, 'server.lock'));
  } catch (error) {
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new UserError(
      `Another Slicework server is using ${dataDir}. Stop it, or choose another folder with --data.`,
    );
  }
}

function migrate(connection: Sqlite.Database, file: string): void {
  const { user_version: applied } = connection.prepare('PRAGMA user_version').get() as {
    user_version: number;
  };
  const migrations = readdirSync(MIGRATIONS).sort();
  if (applied > migrations.length) {
    throw new UserError(`${file} was written by a newer release of Slicework. Upgrade to open it.`);
  }
  if (applied === migrations.length) return;
  const scripts = migrations.slice(applied).map((name) => readFileSync(path.join(MIGRATIONS, name), 'utf8'));
  connection.exec(
    `PRAGMA journal_mode = WAL; BEGIN; ${scripts.join('\n')} PRAGMA user_version = ${migrations.length}; COMMIT`,
  );
}

/** Prisma's own `$transaction` is not used: its driver opens a connection for each, and leaves it open. */
async function inTransaction(execute: Execute, work: () => Promise<void>): Promise<void> {
  await execute('BEGIN IMMEDIATE');
  try {
    await work();
    await execute('COMMIT');
  } catch (error) {
    // After some failures SQLite has already rolled back, and says so.
    await Promise.allSettled([Promise.resolve('ROLLBACK').then(execute)]);
    throw error;
  }
}

/**
 * SQLite. The reader has a connection of its own, so it never sees a write that could still roll back.
 * Only the journal writes, one transaction at a time.
 */
export class Database {
  private writer?: Client;
  private readonly statements = new Map<string, Sqlite.Statement>();

  private constructor(
    readonly reader: Client,
    private readonly file: string,
    private readonly connection: Sqlite.Database,
    private readonly lock: FileLock,
  ) {}

  static async open(dataDir: string): Promise<Database> {
    const lock = lockDirectory(dataDir);
    const file = path.join(dataDir, 'slicework.db');
    const connection = new Sqlite(file);
    const database = new Database(connectPrisma(file), file, connection, lock);
    try {
      connection.exec(WRITER_SETTINGS.join(';'));
      migrate(connection, file);
    } catch (error) {
      await database.close();
      throw error;
    }
    return database;
  }

  async transaction(work: (execute: Execute, client: Client) => Promise<void>): Promise<void> {
    const isNew = !this.writer;
    const writer = (this.writer ??= connectPrisma(this.file));
    const execute: Execute = (sql, parameters = []) => writer.$executeRawUnsafe(sql, ...parameters);
    try {
      for (const setting of isNew ? WRITER_SETTINGS : []) await writer.$queryRawUnsafe(setting);
      await inTransaction(execute, () => work(execute, writer));
    } catch (error) {
      // The driver leaves a failed statement open, and that connection could never commit again.
      this.writer = undefined;
      await writer.$disconnect();
      throw error;
    }
  }

  /** For what is committed hundreds of times a second: statements are prepared once, which Prisma cannot do. */
  preparedTransaction(work: (execute: Execute) => Promise<void>): Promise<void> {
    const execute: Execute = (sql, parameters = []) => {
      let statement = this.statements.get(sql);
      if (!statement) this.statements.set(sql, (statement = this.connection.prepare(sql)));
      return statement.run(parameters);
    };
    return inTransaction(execute, () => work(execute));
  }

  async close(): Promise<void> {
    await Promise.all([this.reader.$disconnect(), this.writer?.$disconnect()]);
    this.connection.close();
    this.lock.close();
  }
}
