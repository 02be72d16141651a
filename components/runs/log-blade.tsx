import { Button } from '@mantine/core';
import { Download, FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { logDownloadUrl, logTailBytes, useLog, useRun } from '@/components/api/runs';
import { selectionHref, upTo, useSelection } from '@/components/slices/selection';
import { Blade } from '@/components/ui/blades';
import { Empty } from '@/components/ui/empty';
import { formatBytes } from '@/components/ui/format';
import { CommandBar } from '@/components/ui/layout';
import { Loaded } from '@/components/ui/loaded';
import { Notice } from '@/components/ui/notice';
import { useFactoryName } from '@/components/ui/routes';
import { TextView } from '@/components/ui/text-view';

export function LogBlade({ run, name }: { run: string; name: string }): ReactNode {
  const factory = useFactoryName();
  const detail = useRun(factory, run).data;
  const running = detail?.status === 'Running';
  const size = detail?.logs.find((log) => log.name === name)?.size ?? 0;
  const query = useLog(factory, run, name, running);
  const closeHref = selectionHref(upTo('run', useSelection()));
  return (
    <Blade
      kind="Log"
      icon={FileText}
      title={name}
      detail={running ? 'still being written' : formatBytes(size)}
      closeHref={closeHref}
    >
      <CommandBar>
        <Button
          component="a"
          href={logDownloadUrl(factory, run, name)}
          download={name}
          variant="default"
          leftSection={<Download size={14} />}
        >
          Download
        </Button>
      </CommandBar>
      {size > logTailBytes && (
        <Notice banner tone="idle">
          This is the last {formatBytes(logTailBytes)}. Download the log to read all of it.
        </Notice>
      )}
      <Loaded query={query}>
        {(text) =>
          text ? (
            <TextView label={name} text={text} follow />
          ) : (
            <Empty icon={FileText} title="This log is empty" />
          )
        }
      </Loaded>
    </Blade>
  );
}
