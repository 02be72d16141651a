import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import { messageOf, UserError } from '@/lib/errors';
import { packageRoot } from '@/lib/paths';
import { PrismaClient } from './generated/client';

export type Client = Omit<PrismaClient, '$transaction'>;

const MIGRATIONS = path.join(packageRoot, 'prisma', 'migrations');

// The driver decodes the path as a URL, so its special characters are escaped.
const adapterFor = (file: string): PrismaLibSql =>
  new PrismaLibSql({ url: `file:${file.replace(/[%?#]/g, encodeURIComponent)}` });

const statement = (sql: string) => ({ sql, args: [], argTypes: [] });

/** The operating system holds SQLite's lock, so it goes with the process however that ends. */
async function lockDirectory(dataDir: string): Promise<() => Promise<void>> {
  const connection = await adapterFor(path.join(dataDir, 'server.lock')).connect();
  try {
    await connection.executeScript('PRAGMA journal_mode = OFF');
    await connection.executeRaw(statement('BEGIN EXCLUSIVE'));
  } catch (error) {
    await connection.dispose();
    if (!/locked|busy|timeout/i.test(messageOf(error))) throw error;
    throw new UserError(
      `Another Slicework server is using ${dataDir}. Stop it, or choose another folder with --data.`,
    );
  }
  return async () => {
    await connection.executeRaw(statement('ROLLBACK'));
    await connection.dispose();
  };
}

async function migrate(file: string): Promise<void> {
  const connection = await adapterFor(file).connect();
  try {
    const { rows } = await connection.queryRaw(statement('PRAGMA user_version'));
    const applied = Number(rows[0]?.[0]);
    const migrations = readdirSync(MIGRATIONS).sort();
    if (applied > migrations.length) {
      throw new UserError(`${file} was written by a newer release of Slicework. Upgrade to open it.`);
    }
    if (applied === migrations.length) return;
    const scripts = migrations
      .slice(applied)
      .map((name) => readFileSync(path.join(MIGRATIONS, name), 'utf8'));
    await connection.executeScript(
      `PRAGMA journal_mode = WAL; BEGIN; ${scripts.join('\n')} PRAGMA user_version = ${migrations.length}; COMMIT`,
    );
  } finally {
    await connection.dispose();
  }
}

/** SQLite through two connections, so that a reader never sees a write that could still roll back. */
export class Database {
  private constructor(
    readonly reader: Client,
    private readonly writer: Client,
    private readonly unlock: () => Promise<void>,
  ) {}

  static async open(dataDir: string): Promise<Database> {
    const unlock = await lockDirectory(dataDir);
    const file = path.join(dataDir, 'slicework.db');
    try {
      await migrate(file);
    } catch (error) {
      await unlock();
      throw error;
    }
    const writer = new PrismaClient({ adapter: adapterFor(file) });
    await writer.$queryRaw`PRAGMA synchronous = FULL`;
    await writer.$queryRaw`PRAGMA foreign_keys = ON`;
    await writer.$queryRaw`PRAGMA busy_timeout = 2000`;
    return new Database(new PrismaClient({ adapter: adapterFor(file) }), writer, unlock);
  }

  /**
   * Only the journal calls this, one call at a time. It does not use Prisma's `$transaction`,
   * for which this driver opens a new connection each time and leaves it to the garbage collector.
   */
  async transaction(work: (client: Client) => Promise<void>): Promise<void> {
    await this.writer.$executeRawUnsafe('BEGIN IMMEDIATE');
    try {
      await work(this.writer);
      await this.writer.$executeRawUnsafe('COMMIT');
    } catch (error) {
      // After some failures SQLite has already rolled back.
      await this.writer.$executeRawUnsafe('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.reader.$disconnect(), this.writer.$disconnect()]);
    await this.unlock();
  }
}
