import { TextInput } from '@mantine/core';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { createFactory } from '@/components/api/factories';
import { useAction } from '@/components/api/use-action';
import { Dialog } from '@/components/ui/dialog';
import { factoryHref } from '@/components/ui/routes';

export function NewFactoryDialog({ onClose }: { onClose(): void }): ReactNode {
  const router = useRouter();
  const [name, setName] = useState('');
  const create = useAction({
    run: createFactory,
    onDone: (factory) => router.push(factoryHref(factory.name)),
  });
  return (
    <Dialog
      title="New factory"
      submitLabel="Create"
      disabled={!name.trim() || create.isSuccess}
      action={create}
      onSubmit={() => create.mutate(name.trim())}
      onClose={onClose}
    >
      <TextInput
        data-autofocus
        label="Name"
        description="Letters, digits and hyphens."
        autoComplete="off"
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
    </Dialog>
  );
}
