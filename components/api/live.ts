import { useDocumentVisibility } from '@mantine/hooks';
import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { hasStatus, send } from './http';
import { refresh, refreshAfter } from './keys';

export type Connection = 'connecting' | 'live' | 'disconnected' | 'signedOut';

const reconnectMs = 2000;

/** Refetches what is shown whenever the server reports a change. */
export function useLiveUpdates(): Connection {
  const client = useQueryClient();
  const visibility = useDocumentVisibility();
  const [connection, setConnection] = useState<Connection>('connecting');
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    // A browser allows six connections to a host, so hidden tabs give theirs up.
    if (visibility !== 'visible') return;
    let timer: number | undefined;
    const events = new EventSource('/api/events');
    events.onopen = () => {
      setConnection('live');
      void refresh(client);
    };
    events.onmessage = ({ data }: MessageEvent<string>) => void refreshAfter(client, JSON.parse(data));
    events.onerror = async () => {
      events.close();
      timer = window.setTimeout(() => setAttempt(attempt + 1), reconnectMs);
      // EventSource does not say why it failed.
      const failure = await send('/api/samples').catch((error: unknown) => error);
      setConnection(hasStatus(failure, 401) ? 'signedOut' : 'disconnected');
    };
    return () => {
      events.close();
      window.clearTimeout(timer);
    };
  }, [client, visibility, attempt]);

  return connection;
}
