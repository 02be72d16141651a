import type { TypeDefinition } from '@/lib/definitions/catalog';
import type { JsonObject } from '@/lib/definitions/json';
import { jsonSchemas } from '@/lib/definitions/json-schema';
import type { EntityKind } from '@/lib/definitions/problem';
import { catalog } from '@/lib/engine/catalog';
import { toIso } from '@/lib/expressions/calendar';
import { DAY } from '@/lib/windows/timespan';
import type { CatalogView, Template } from './views';

function template(
  menu: Template['menu'],
  kind: EntityKind,
  { type, title }: TypeDefinition,
  json: JsonObject,
): Template {
  return { menu, kind, type, title, text: `${JSON.stringify(json, null, 2)}\n` };
}

/** Named as the tutorials expect. */
const serviceName = (type: string): string => `${type.replace(/Database$/, '')}LinkedService`;

export function serviceTemplate(
  definition: (typeof catalog.linkedServices)[number],
  name = serviceName(definition.type),
): Template {
  const properties = { type: definition.type, typeProperties: definition.template };
  return template(definition.role === 'compute' ? 'compute' : 'dataStore', 'linkedService', definition, {
    name,
    properties,
  });
}

export function viewCatalog(now: number): CatalogView {
  const availability = { frequency: 'Hour', interval: 1 };
  const today = Math.floor(now / DAY) * DAY;
  const datasets = catalog.datasets.map((definition) => {
    const { type, template: typeProperties } = definition;
    const properties = {
      type,
      linkedServiceName: '<linked service>',
      typeProperties,
      availability,
      external: false,
    };
    return template('dataset', 'dataset', definition, { name: `${type}Dataset`, properties });
  });
  const pipelines = catalog.activities.map((definition) => {
    const { type, template: typeProperties, templateWiring } = definition;
    const activity = {
      ...{ name: type, type, ...templateWiring, outputs: [{ name: '<output dataset>' }], typeProperties },
      policy: { concurrency: 1, retry: 3, timeout: '01:00:00' },
    };
    const properties = {
      activities: [activity],
      start: toIso(today - DAY),
      end: toIso(today),
      isPaused: false,
    };
    return template('pipeline', 'pipeline', definition, { name: `${type}Pipeline`, properties });
  });
  const services = catalog.linkedServices.map((definition) => serviceTemplate(definition));
  return { schemas: jsonSchemas(catalog), templates: [...services, ...datasets, ...pipelines] };
}
