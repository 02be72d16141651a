import { ActionIcon, Box, Breadcrumbs, Button, Group } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Download, File, Folder, FolderOpen, Trash2, Upload } from 'lucide-react';
import { useSearchParams } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { deleteFile, fileUrl, useListing, type SandboxEntry, type Store } from '@/components/api/sandbox';
import { Confirm } from '@/components/ui/confirm';
import { DataTable } from '@/components/ui/data-table';
import { Empty } from '@/components/ui/empty';
import { formatBytes, formatCount, formatTime } from '@/components/ui/format';
import { roleIcons } from '@/components/ui/icons';
import { CommandBar, PaneHeader } from '@/components/ui/layout';
import { TextLink } from '@/components/ui/links';
import { Loaded } from '@/components/ui/loaded';
import { Notice } from '@/components/ui/notice';
import { Workspace } from '@/components/ui/sidebar';
import { FilePreview } from './file-preview';
import { pathSteps, storeHref } from './paths';
import { SampleFiles } from './sample-files';
import { UploadDialog } from './upload-dialog';

export function FileBrowser({ store }: { store: Store }): ReactNode {
  const search = useSearchParams();
  const steps = pathSteps(search.get('path') ?? '');
  const folder = steps.join('/');
  const query = useListing(store, folder);
  const previewed = query.data?.entries.find(
    ({ kind, name }) => kind === 'file' && name === search.get('file'),
  );
  const [uploading, { open, close }] = useDisclosure();

  return (
    <>
      <PaneHeader
        icon={roleIcons.files}
        title={store.service}
        subtitle="Sandbox storage · top-level folders are containers"
      >
        <SampleFiles store={store} />
        <Button leftSection={<Upload size={14} />} onClick={open}>
          Upload
        </Button>
      </PaneHeader>
      <Workspace row>
        <Workspace>
          <CommandBar>
            <Breadcrumbs
              role="navigation"
              aria-label="Folder"
              fz={13}
              mih={24}
              separatorMargin={8}
              style={{ flexWrap: 'wrap' }}
            >
              {['All containers', ...steps].map((name, depth) => (
                <span key={depth}>
                  <TextLink href={storeHref(store, steps.slice(0, depth).join('/'))}>{name}</TextLink>
                </span>
              ))}
            </Breadcrumbs>
          </CommandBar>
          <Loaded query={query}>
            {({ entries, truncated }) =>
              entries.length === 0 ? (
                <Empty
                  icon={FolderOpen}
                  title="No files here"
                  description="Upload your own, or add the files that a tutorial needs."
                />
              ) : (
                <Box style={{ overflow: 'auto', containerType: 'inline-size' }}>
                  {truncated && (
                    <Notice banner tone="idle">
                      Only the first {formatCount(entries.length)} entries are listed.
                    </Notice>
                  )}
                  <FileTable store={store} folder={folder} entries={entries} previewed={previewed} />
                </Box>
              )
            }
          </Loaded>
        </Workspace>
        {previewed && (
          <FilePreview
            key={previewed.path}
            store={store}
            file={previewed}
            closeHref={storeHref(store, folder)}
          />
        )}
      </Workspace>
      {uploading && <UploadDialog store={store} folder={folder} onClose={close} />}
    </>
  );
}

interface TableProps {
  store: Store;
  folder: string;
  entries: SandboxEntry[];
  previewed?: SandboxEntry;
}

function FileTable({ store, folder, entries, previewed }: TableProps): ReactNode {
  const [deleting, setDeleting] = useState<string>();
  const name = (entry: SandboxEntry): ReactNode => (
    <Group gap={8} wrap="nowrap">
      {entry.kind === 'folder' ? <Folder size={15} role="img" aria-label="Folder" /> : <File size={15} />}
      <TextLink
        href={entry.kind === 'folder' ? storeHref(store, entry.path) : storeHref(store, folder, entry.name)}
      >
        {entry.name}
      </TextLink>
    </Group>
  );
  const actions = ({ kind, path, name }: SandboxEntry): ReactNode =>
    kind === 'file' && (
      <Group gap={4} wrap="nowrap" my={-4}>
        <ActionIcon
          component="a"
          href={fileUrl(store, path)}
          download={name}
          variant="subtle"
          color="gray"
          aria-label={`Download ${name}`}
        >
          <Download size={15} />
        </ActionIcon>
        <ActionIcon
          variant="subtle"
          color="gray"
          aria-label={`Delete ${name}`}
          onClick={() => setDeleting(path)}
        >
          <Trash2 size={15} />
        </ActionIcon>
      </Group>
    );
  return (
    <>
      <DataTable
        label="Files"
        rows={entries}
        rowKey={({ path }) => path}
        isSelected={(entry) => entry === previewed}
        columns={[
          { title: 'Name', cell: name },
          { title: 'Size', width: 96, cell: ({ kind, size }) => kind === 'file' && formatBytes(size) },
          {
            title: 'Modified (UTC)',
            width: 190,
            optional: true,
            cell: ({ modified }) => modified && formatTime(modified),
          },
          { title: 'Actions', width: 92, cell: actions },
        ]}
      />
      {deleting && (
        <Confirm
          title="Delete this file?"
          submitLabel="Delete"
          run={() => deleteFile(store, deleting)}
          onClose={() => setDeleting(undefined)}
        >
          {deleting} is removed from the sandbox. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}
