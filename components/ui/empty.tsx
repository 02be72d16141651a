import { EmptyState } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: string;
  description?: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, description, children }: Props): ReactNode {
  return (
    <EmptyState
      size="sm"
      variant="light"
      m="auto"
      px="lg"
      py={40}
      maw={480}
      icon={<Icon />}
      title={title}
      description={description}
    >
      {children && <EmptyState.Actions>{children}</EmptyState.Actions>}
    </EmptyState>
  );
}
