import { Button, Tooltip } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { Rocket } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { useCheck } from '@/components/api/entities';
import { hasStatus } from '@/components/api/http';
import { CodeEditor, type CodeEditorHandle } from '@/components/ui/code-editor';
import { formatMinute } from '@/components/ui/format';
import { kindIcons } from '@/components/ui/icons';
import { PaneHeader } from '@/components/ui/layout';
import { LinkButton } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { factoryHref } from '@/components/ui/routes';
import type { EntityView } from '@/lib/services/views';
import { BindingNotice } from './binding-notice';
import { ConflictDialog } from './conflict-dialog';
import { DefinitionCommands } from './definition-commands';
import type { Draft } from './draft-store';
import { draftsOf } from './drafts';
import { kindLabels } from './kinds';
import { ProblemList } from './problem-list';
import { useDeploy } from './use-deploy';

const checkDelayMs = 300;

interface Props {
  factory: string;
  /** For an entity with no edits, a draft of its deployed text that has not been saved. */
  draft: Draft;
  entity?: EntityView;
}

export function DefinitionEditor({ factory, draft, entity }: Props): ReactNode {
  const drafts = draftsOf(factory);
  const editor = useRef<CodeEditorHandle>(null);
  const deployment = useDeploy(factory);
  const [settledText] = useDebouncedValue(draft.text, checkDelayMs);
  const check = useCheck(factory, { kind: draft.kind, text: settledText });

  // A new draft takes its name and kind from whatever is typed or pasted into it.
  useEffect(() => {
    const saved = drafts.find(draft.id);
    if (!saved || saved.etag || !check.data) return;
    drafts.save({ ...saved, kind: check.data.kind, name: check.data.name || saved.name });
  }, [drafts, draft.id, check.data]);

  const edited = entity !== undefined && drafts.find(draft.id) !== undefined;
  const canDeploy = !entity || edited;
  // A refusal is about the text that was sent.
  const failure = deployment.variables?.draft.text === draft.text ? deployment.error : null;
  const refusals = hasStatus(failure, 400) && failure.problems.length > 0 ? failure.problems : undefined;
  const problems = refusals ?? check.data?.problems;
  const conflict = deployment.data?.conflict;

  const edit = (text: string): void =>
    text === entity?.text ? drafts.remove(draft.id) : drafts.save({ ...draft, text });
  const submit = (): void => {
    if (canDeploy && !deployment.isPending) deployment.mutate({ draft });
  };

  return (
    <>
      <PaneHeader
        icon={kindIcons[draft.kind]}
        title={draft.name}
        subtitle={`${kindLabels[draft.kind]} · ${describe(entity, edited)}`}
      >
        <DefinitionCommands factory={factory} draft={draft} entity={entity} edited={edited} />
        <Tooltip label="Ctrl+Enter">
          <Button
            leftSection={<Rocket size={14} />}
            disabled={!canDeploy}
            loading={deployment.isPending}
            onClick={submit}
          >
            Deploy
          </Button>
        </Tooltip>
      </PaneHeader>
      {failure && (
        <Notice banner tone="bad" title="Not deployed">
          {refusals
            ? `Fix the errors listed below.${entity ? ' The deployed version is unchanged.' : ''}`
            : failure.message}
        </Notice>
      )}
      {entity && entity.etag !== draft.etag && !deployment.isPending && (
        <Notice banner tone="wait">
          Revision {entity.revision} was deployed after you began this edit. Deploy will show you both
          versions first.
        </Notice>
      )}
      {entity?.kind === 'linkedService' && <BindingNotice factory={factory} service={entity} />}
      {entity?.kind === 'pipeline' && !edited && (
        <Notice
          banner
          tone="good"
          actions={<LinkButton href={factoryHref(factory, 'diagram')}>Open diagram</LinkButton>}
        >
          This pipeline is deployed. The diagram shows its slices as they run.
        </Notice>
      )}
      <CodeEditor
        ref={editor}
        label="Definition"
        language="json"
        fileName={`${draft.kind}.json`}
        value={draft.text}
        problems={problems}
        onChange={edit}
        onSubmit={submit}
      />
      <ProblemList
        problems={problems}
        error={check.error}
        onChoose={({ line, column }) => editor.current?.goTo(line, column)}
      />
      {conflict && (
        <ConflictDialog factory={factory} draft={draft} deployed={conflict} deployment={deployment} />
      )}
    </>
  );
}

function describe(entity: EntityView | undefined, edited: boolean): string {
  if (!entity) return 'draft, kept in this browser without its secrets';
  if (edited) return `revision ${entity.revision}, with edits that are not deployed`;
  return `revision ${entity.revision}, deployed ${formatMinute(entity.deployedAt)} UTC`;
}
