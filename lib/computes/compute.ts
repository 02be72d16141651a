import type { LinkedServiceDefinition } from '@/lib/definitions/catalog';

export interface ComputeTask {
  /** Started without a shell. */
  program: string;
  args: string[];
  /** Its working directory. */
  directory: string;
  /** Ends the program and all it started. `run` then rejects with the signal's reason. */
  signal: AbortSignal;
  /** A line that the program printed, on either stream. */
  onLine(line: string): void;
  /** Gives a Node program its IPC channel. Called once it has started; returns what receives its messages. */
  connect?(send: (message: object) => void): (message: unknown) => void;
}

/** One of the two is null. */
export interface TaskExit {
  code: number | null;
  signal: string | null;
}

export interface Compute {
  /** Settles once the program has ended and all its lines and messages have been delivered. */
  run(task: ComputeTask): Promise<TaskExit>;
}

export interface ComputeType<Properties = unknown> extends LinkedServiceDefinition<Properties> {
  role: 'compute';
  /** For a linked service that is not bound to the sandbox. */
  open(name: string, properties: Properties): Compute;
}
