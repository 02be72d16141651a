// Data Factory's version 1 REST API.
import { Hono } from 'hono';
import { z } from 'zod';
import { withName } from '@/lib/definitions/edit';
import { integer } from '@/lib/definitions/fields';
import { DEFAULT_PERIOD } from '@/lib/definitions/model';
import type { EntityKind } from '@/lib/definitions/problem';
import { instant } from '@/lib/definitions/v1-schemas';
import { UserError } from '@/lib/errors';
import { listActivityWindows } from '@/lib/services/activity-windows';
import { deployOne } from '@/lib/services/deploy';
import { deleteEntity, listEntities, viewEntity } from '@/lib/services/entities';
import { createOrUpdateFactory, isIn, listFactories, viewFactory } from '@/lib/services/factories';
import { entityOf } from '@/lib/services/lookup';
import { setActivePeriod, setPaused, terminate } from '@/lib/services/pipelines';
import { setStatus } from '@/lib/services/rerun';
import { getRun } from '@/lib/services/runs';
import { explainSlice, listSlices } from '@/lib/services/slices';
import type { Deployment, Page } from '@/lib/services/views';
import {
  param,
  readBody,
  readQuery,
  readText,
  scope,
  type ApiContext,
  type ApiEnvironment,
} from '../requests';
import { errorReply } from '../replies';
import { activePeriod } from './authoring';
import { sliceState } from './monitoring';
import { COLLECTIONS, entityRecord, factoryRecord, ownerFields, runRecord, sliceRecord } from './v1-records';

const PROVIDER = 'providers/microsoft.datafactory/datafactories';
const GROUP = `/subscriptions/:subscription/resourcegroups/:group/${PROVIDER}`;
const FACTORY = `${GROUP}/:factory`;
const PIPELINE = `${FACTORY}/datapipelines/:name`;
const ENTITIES_PER_PAGE = 100;
const SLICES_PER_PAGE = 1000;

/** Microsoft's paths ignore case, and `tables` is the older word for `datasets`. Names keep their case. */
export function normalizeV1Path(path: string): string {
  const parts = path.replace(/\/$/, '').split('/');
  const isName = (index: number): boolean =>
    parts[3]?.toLowerCase() === 'resourcegroups' && [2, 4, 8, 10].includes(index);
  const lowered = parts.map((part, index) => (isName(index) ? part : part.toLowerCase()));
  if (lowered[9] === 'tables') lowered[9] = 'datasets';
  return lowered.join('/');
}

const factoryBody = z.object({
  location: z.string().optional(),
  tags: z.record(z.string(), z.string()).optional(),
});
const OLDER_STATES = { PendingExecution: 'Waiting', PendingValidation: 'Waiting', Skip: 'Skipped' } as const;
const anyState = z
  .enum([...sliceState.options, 'PendingExecution', 'PendingValidation', 'Skip'])
  .transform((state) =>
    state in OLDER_STATES ? OLDER_STATES[state as keyof typeof OLDER_STATES] : sliceState.parse(state),
  );
const statusBody = z.object({
  sliceState: anyState.optional(),
  sliceStatus: anyState.optional(),
  updateType: z.enum(['Individual', 'UpstreamInPipeline']).default('Individual'),
});
const text = z.string().optional();
const windowsBody = z.object({
  ...{
    windowSubstate: text,
    windowStart: text,
    windowEnd: text,
    runStart: text,
    runEnd: text,
    filter: text,
    orderBy: text,
  },
  windowState: sliceState.optional(),
  top: integer(1).optional(),
});

const cursorOf = (c: ApiContext): string | undefined => c.req.query('$skipToken');
const place = (c: ApiContext) => ({
  subscriptionId: c.req.param('subscription'),
  resourceGroup: c.req.param('group'),
});

function nextLink(c: ApiContext, cursor: string | undefined): string | undefined {
  if (cursor === undefined) return undefined;
  const url = new URL(c.req.url);
  url.searchParams.set('$skipToken', cursor);
  return url.href;
}

function list<Item>(c: ApiContext, { items, next }: Page<Item>, toRecord: (item: Item) => object): Response {
  return c.json({ value: items.map(toRecord), nextLink: nextLink(c, next) });
}

function entityReply(c: ApiContext, { entity, warnings }: Deployment): Response {
  const record = entityRecord(scope(c).factory.record, entity);
  return c.json(warnings.length > 0 ? { ...record, warnings } : record, 200, { ETag: `"${entity.etag}"` });
}

/** By name, so that a page is not shifted by what is added before it. */
function pageOf<Item extends { name: string }>(c: ApiContext, all: Item[]): Page<Item> {
  const key = ({ name }: Item): string => name.toLowerCase();
  const rest = all
    .filter((item) => key(item) >= (cursorOf(c) ?? ''))
    .sort((a, b) => (key(a) < key(b) ? -1 : 1));
  const next = rest[ENTITIES_PER_PAGE];
  return { items: rest.slice(0, ENTITIES_PER_PAGE), next: next && key(next) };
}

export const v1Routes = new Hono<ApiEnvironment>()
  .on('GET', [GROUP, `/subscriptions/:subscription/${PROVIDER}`], (c) => {
    const factories = listFactories(c.var.engine).filter((factory) => isIn(factory, place(c)));
    return list(c, pageOf(c, factories), factoryRecord);
  })
  .put(FACTORY, async (c) => {
    const body = await readBody(c, factoryBody);
    const status = c.var.engine.factory(param(c, 'factory')) ? 200 : 201;
    const saved = createOrUpdateFactory(c.var.engine, param(c, 'factory'), { ...body, ...place(c) });
    return c.json(factoryRecord(viewFactory(saved)), status);
  })
  .get(FACTORY, (c) => c.json(factoryRecord(viewFactory(scope(c)))))
  .delete(FACTORY, async (c) => {
    const factory = c.var.engine.factory(param(c, 'factory'));
    if (factory) await c.var.engine.deleteFactory(factory);
    return c.body(null, factory ? 200 : 204);
  })

  .get(`${FACTORY}/:collection{(?:gateways|hubs)}`, (c) => list(c, { items: [] }, () => ({})))
  .all(`${FACTORY}/:collection{(?:gateways|hubs)}/:name`, (c) =>
    errorReply(
      c,
      501,
      'NotImplemented',
      'Slicework needs no gateways or hubs: gatewayName and hubName mean this machine.',
    ),
  )

  .post(`${PIPELINE}/pause`, (c) => entityReply(c, setPaused(scope(c), param(c, 'name'), true)))
  .post(`${PIPELINE}/resume`, (c) => entityReply(c, setPaused(scope(c), param(c, 'name'), false)))
  .post(`${PIPELINE}/terminate`, async (c) => entityReply(c, await terminate(scope(c), param(c, 'name'))))
  .post(`${PIPELINE}/update`, (c) =>
    entityReply(c, setActivePeriod(scope(c), param(c, 'name'), readQuery(c, activePeriod))),
  )

  .get(`${FACTORY}/datasets/:name/slices`, async (c) => {
    const { start, end = start + DEFAULT_PERIOD } = readQuery(
      c,
      z.object({ start: instant, end: instant.optional() }),
    );
    const [found, query] = [scope(c), { range: { start, end }, limit: SLICES_PER_PAGE, cursor: cursorOf(c) }];
    return list(c, await listSlices(found, param(c, 'name'), query), (slice) =>
      sliceRecord(found.factory.record, slice),
    );
  })
  .put(`${FACTORY}/datasets/:name/slices/setstatus`, async (c) => {
    const body = await readBody(c, statusBody);
    const state = body.sliceState ?? body.sliceStatus;
    if (!state)
      throw new UserError(`The request needs a SliceState: one of ${sliceState.options.join(', ')}.`);
    const range = readQuery(c, z.object({ start: z.string(), end: z.string() }));
    await setStatus(scope(c), param(c, 'name'), {
      ...range,
      state,
      upstream: body.updateType === 'UpstreamInPipeline',
    });
    return c.json({});
  })
  .get(`${FACTORY}/datasets/:name/sliceruns`, async (c) => {
    const { startTime = '', start = startTime } = readQuery(c, z.object({ start: text, startTime: text }));
    const found = scope(c);
    const { runs } = await explainSlice(found, param(c, 'name'), start);
    return list(c, { items: runs.reverse() }, (run) => runRecord(found.factory.record, run));
  })
  .get(`${FACTORY}/runs/:id`, async (c) =>
    c.json(runRecord(scope(c).factory.record, await getRun(scope(c), param(c, 'id')))),
  )
  .get(`${FACTORY}/runs/:id/loginfo`, async (c) => {
    const { id, logs } = await getRun(scope(c), param(c, 'id'));
    const base = new URL(
      `/api/factories/${param(c, 'factory')}/runs/${encodeURIComponent(id)}/logs/`,
      c.req.url,
    );
    return list(c, { items: logs }, (log) => ({ ...log, url: new URL(log.name, base).href }));
  })
  .on(
    'POST',
    [
      '',
      '/datasets/:dataset',
      '/datapipelines/:pipeline',
      '/datapipelines/:pipeline/activities/:activity',
    ].map((owner) => `${FACTORY}${owner}/activitywindows`),
    async (c) => {
      const body = await readBody(c, windowsBody);
      const { dataset, pipeline, activity } = c.req.param() as Record<string, string | undefined>;
      const found = scope(c);
      const { items, next } = await listActivityWindows(found, {
        ...body,
        dataset,
        pipeline,
        activity,
        cursor: cursorOf(c),
      });
      const activityWindows = items.map((window) => ({ ...ownerFields(found.factory.record), ...window }));
      return c.json({ value: { activityWindows }, nextLink: nextLink(c, next) });
    },
  );

for (const [kind, collection] of Object.entries(COLLECTIONS) as [EntityKind, string][]) {
  const path = `${FACTORY}/${collection}`;
  v1Routes
    .get(path, (c) => {
      const found = scope(c);
      return list(c, pageOf(c, listEntities(found, kind)), (entity) =>
        entityRecord(found.factory.record, viewEntity(entity)),
      );
    })
    .get(`${path}/:name`, (c) => {
      const entity = viewEntity(entityOf(scope(c), kind, param(c, 'name')));
      return entityReply(c, { entity, warnings: [] });
    })
    .put(`${path}/:name`, async (c) => {
      const name = param(c, 'name');
      const etag = c.req.header('if-none-match') === '*' ? undefined : (c.req.header('if-match') ?? '*');
      const draft = { text: withName(await readText(c), name), kind, name, etag };
      return entityReply(c, deployOne(scope(c), draft));
    })
    .delete(`${path}/:name`, async (c) => {
      const exists = scope(c).factory.entity(kind, param(c, 'name'));
      if (exists) await deleteEntity(scope(c), kind, param(c, 'name'), c.req.header('if-match'));
      return c.body(null, exists ? 200 : 204);
    });
}
