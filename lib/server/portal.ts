import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Handler } from 'hono';
import { packageRoot } from '@/lib/paths';

type PageHandler = (request: HttpBindings['incoming'], response: HttpBindings['outgoing']) => Promise<void>;

async function startNext(): Promise<PageHandler> {
  process.env.NEXT_TELEMETRY_DISABLED = '1';
  const { default: next } = await import('next');
  const app = next({ dev: false, dir: packageRoot });
  await app.prepare();
  return app.getRequestHandler();
}

/** Hands pages to Next.js, which is loaded when the first is asked for: a server that nobody looks at stays small. */
export function portal(): Handler {
  let starting: Promise<PageHandler> | undefined;
  return async (c) => {
    const { incoming, outgoing } = c.env as HttpBindings;
    const handle = await (starting ??= startNext());
    await handle(incoming, outgoing);
    return RESPONSE_ALREADY_SENT;
  };
}
