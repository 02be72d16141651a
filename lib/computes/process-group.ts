import { spawn } from 'node:child_process';
import { childEnvironment } from '@/lib/child-environment';

const windows = process.platform === 'win32';

/** Makes a child lead a group of its own. Windows has none, and ends a dead server's children by itself. */
export const groupLeader = { detached: !windows, windowsHide: true };

export function killGroup(leader: number): void {
  if (windows) {
    spawn('taskkill', ['/T', '/F', '/PID', String(leader)], { env: childEnvironment(), stdio: 'ignore' }).on(
      'error',
      () => {},
    );
    return;
  }
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // Its last member has already ended.
  }
}

/**
 * Kills the group if this process dies. Returns a function that calls that off.
 *
 * A program in an endless loop cannot notice its parent's death, so a shell watches for it, at the cost of a
 * millisecond or two: it waits on a pipe that the system closes however this process ends.
 */
export function killGroupOnDeath(leader: number, onError: (error: Error) => void): () => void {
  if (windows) return () => {};
  const watcher = spawn('/bin/sh', ['-c', 'read line; kill -s KILL -- "-$0"', String(leader)], {
    ...groupLeader,
    env: childEnvironment(),
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', onError);
  return () => void watcher.kill('SIGKILL');
}
