import { File } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFileText, type SandboxEntry, type Store } from '@/components/api/sandbox';
import { Blade } from '@/components/ui/blades';
import { Empty } from '@/components/ui/empty';
import { formatBytes } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { TextView } from '@/components/ui/text-view';

const maxPreviewBytes = 1024 * 1024;

interface Props {
  store: Store;
  file: SandboxEntry;
}

export function FilePreview({ store, file, closeHref }: Props & { closeHref: string }): ReactNode {
  return (
    <Blade kind="File" icon={File} title={file.name} detail={formatBytes(file.size)} closeHref={closeHref}>
      {file.size > maxPreviewBytes ? (
        <Empty
          icon={File}
          title="Too large to preview"
          description={`Files over ${formatBytes(maxPreviewBytes)} can be downloaded from the list.`}
        />
      ) : (
        <FileText store={store} file={file} />
      )}
    </Blade>
  );
}

function FileText({ store, file }: Props): ReactNode {
  return (
    <Loaded query={useFileText(store, file)}>
      {(text) =>
        text.includes('\0') ? (
          <Empty
            icon={File}
            title="This is not UTF-8 text"
            description="Download it from the list to open it."
          />
        ) : (
          <TextView label={file.name} text={text} />
        )
      }
    </Loaded>
  );
}
