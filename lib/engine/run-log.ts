import { appendFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import type { ActivityLog } from '@/lib/activities/activity';
import type { Clock } from '@/lib/clock';

/** Logs that stay under this size and age are stored with the run, and cost no file. */
const INLINE_LENGTH = 16 * 1024;
const INLINE_AGE = 500;
const FILE_LENGTH = 32 * 1024 * 1024;
const MAX_FILES = 32;

type Source = 'user' | 'system';

/** One run's `user-N.log` and `system-N.log`. */
export class RunLog implements ActivityLog {
  /** By file name: what is not yet on disk. */
  private unwritten: Record<string, string> = {};
  private unwrittenLength = 0;
  private readonly lengths: Record<Source, number> = { user: 0, system: 0 };
  private cancelTimer?: () => void;

  constructor(
    private readonly dir: string,
    private readonly clock: Clock,
    private readonly mask: (text: string) => string,
    private onDisk = false,
  ) {}

  user(text: string): void {
    this.write('user', text);
  }

  system(text: string): void {
    this.write('system', text);
  }

  /** Puts everything so far on disk, where it can be read and outlives a crash. */
  flush(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (this.unwrittenLength === 0) return;
    try {
      mkdirSync(this.dir, { recursive: true });
      for (const [name, text] of Object.entries(this.unwritten))
        appendFileSync(path.join(this.dir, name), text);
    } catch (error) {
      console.error(`Part of the log in ${this.dir} was lost.`, error);
    }
    [this.unwritten, this.unwrittenLength, this.onDisk] = [{}, 0, true];
  }

  /** Returns the logs if they are to be stored with the run. */
  close(): Record<string, string> | undefined {
    this.cancelTimer?.();
    if (!this.onDisk) return this.unwritten;
    this.flush();
    return undefined;
  }

  private write(source: Source, text: string): void {
    const fileAt = (length: number): number => Math.floor(length / FILE_LENGTH);
    const file = fileAt(this.lengths[source]);
    if (file >= MAX_FILES) return;
    let entry = `${new Date(this.clock.now()).toISOString()} ${this.mask(text)}\n`;
    this.lengths[source] += entry.length;
    if (fileAt(this.lengths[source]) >= MAX_FILES)
      entry += 'The log has reached its limit of 1 GB, and stops here.\n';

    const name = `${source}-${file}.log`;
    this.unwritten[name] = (this.unwritten[name] ?? '') + entry;
    this.unwrittenLength += entry.length;
    if (this.unwrittenLength > INLINE_LENGTH) this.flush();
    else this.cancelTimer ??= this.clock.at(this.clock.now() + INLINE_AGE, () => this.flush());
  }
}
