import { Button, Menu } from '@mantine/core';
import { BookOpen, ChevronDown } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { useSamples } from '@/components/api/factories';
import type { SampleView } from '@/lib/services/views';

export function TutorialMenu({
  label,
  items,
}: {
  label: string;
  items(sample: SampleView): ReactNode;
}): ReactNode {
  const samples = useSamples().data;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button
          variant="default"
          disabled={!samples}
          leftSection={<BookOpen size={14} />}
          rightSection={<ChevronDown size={13} />}
        >
          {label}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {samples?.map((sample) => (
          <Fragment key={sample.id}>{items(sample)}</Fragment>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
