import type { ChildMessage, InputService, Job, Reply } from '../protocol';

const waiting = new Map<number, (reply: Reply) => void>();
let lastId = 0;

export function send(message: ChildMessage, onSent?: () => void): void {
  process.send?.(message, undefined, undefined, onSent);
}

/** The channel keeps this process alive only while a reply is due, so that code stuck for good is noticed. */
function holdChannel(): void {
  if (waiting.size > 0) process.channel?.ref();
  else process.channel?.unref();
}

export async function receiveJob(): Promise<Job> {
  const job = await new Promise<Job>((resolve) => process.once('message', resolve));
  process.on('message', (reply: Reply) => {
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
    holdChannel();
  });
  holdChannel();
  return job;
}

export async function ask<Method extends keyof InputService>(
  method: Method,
  ...args: Parameters<InputService[Method]>
): Promise<Awaited<ReturnType<InputService[Method]>>> {
  const id = ++lastId;
  const reply = await new Promise<Reply>((resolve) => {
    waiting.set(id, resolve);
    holdChannel();
    send({ kind: 'request', id, method, args });
  });
  // Made here, so that its stack leads to the user's line.
  if (reply.error !== undefined) throw new Error(reply.error);
  return reply.value as Awaited<ReturnType<InputService[Method]>>;
}

export async function* readCursor<Chunk>(cursor: number): AsyncIterable<Chunk> {
  try {
    for (let step = await ask('next', cursor); !step.done; step = await ask('next', cursor)) {
      yield step.value as Chunk;
    }
  } finally {
    await ask('close', cursor);
  }
}
