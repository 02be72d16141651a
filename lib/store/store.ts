import { mkdirSync } from 'node:fs';
import type { Clock } from '@/lib/clock';
import { Database } from './database';
import { DefinitionStore } from './definitions';
import { Journal } from './journal';
import { RunStore } from './runs';
import { Vault } from './vault';

export interface Store {
  journal: Journal;
  definitions: DefinitionStore;
  runs: RunStore;
  vault: Vault;
  close(): Promise<void>;
}

/** Takes the data directory for this process alone, and brings its database up to date. */
export async function openStore(dataDir: string, clock: Clock, secretKey?: string): Promise<Store> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const database = await Database.open(dataDir);
  const journal = new Journal(database, clock);
  return {
    journal,
    definitions: new DefinitionStore(database.reader, journal),
    runs: new RunStore(database.reader, journal),
    vault: new Vault(dataDir, secretKey),
    async close() {
      if (!journal.failure) await journal.durable();
      await database.close();
    },
  };
}
