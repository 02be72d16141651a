import { Button } from '@mantine/core';
import { Box } from 'lucide-react';
import type { ReactNode } from 'react';
import { setSandboxed } from '@/components/api/entities';
import { useAction } from '@/components/api/use-action';
import { LinkButton } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { factoryHref } from '@/components/ui/routes';
import type { EntitySummary } from '@/lib/services/views';

/** Says where a linked service points, and switches it to the sandbox and back. */
export function BindingNotice({ factory, service }: { factory: string; service: EntitySummary }): ReactNode {
  const { name, role, sandboxed, canSandbox, unusable } = service;
  const toggle = useAction({
    run: () => setSandboxed(factory, name, !sandboxed),
    failure: 'The binding was not changed',
  });
  const button = (
    <Button
      variant={unusable && !sandboxed ? 'filled' : 'default'}
      leftSection={!sandboxed && <Box size={14} />}
      loading={toggle.isPending}
      onClick={() => toggle.mutate()}
    >
      {sandboxed ? 'Stop using sandbox' : 'Use sandbox'}
    </Button>
  );

  if (sandboxed) {
    const open = (
      <LinkButton href={factoryHref(factory, 'sandbox', { store: name })}>Open sandbox</LinkButton>
    );
    return (
      <Notice
        banner
        tone="busy"
        title="Bound to the sandbox"
        actions={
          <>
            {role !== 'compute' && open}
            {button}
          </>
        }
      >
        {role === 'compute' ? 'Activities run as processes on this machine.' : 'Its data is on this machine.'}{' '}
        The connection details below are not used.
      </Notice>
    );
  }
  if (unusable) {
    return (
      <Notice
        banner
        tone="wait"
        title="This linked service cannot connect yet"
        actions={canSandbox && button}
      >
        {unusable}
      </Notice>
    );
  }
  return (
    canSandbox && (
      <Notice banner tone="idle" title="Uses its own connection details" actions={button}>
        The sandbox can stand in for it on this machine, with no change to the JSON.
      </Notice>
    )
  );
}
