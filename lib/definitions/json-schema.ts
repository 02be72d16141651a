import { z } from 'zod';
import type { Catalog, TypeDefinition } from './catalog';
import type { JsonObject } from './json';
import type { EntityKind } from './problem';
import { datasetSchema, linkedServiceSchema, pipelineSchema } from './v1-schemas';

function toJsonSchema(schema: z.ZodType): JsonObject {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    target: 'draft-7',
  });
  return rest as JsonObject;
}

function descend(schema: JsonObject, ...keys: string[]): JsonObject {
  return keys.reduce((parent, key) => parent[key] as JsonObject, schema);
}

/** Offers the types by name, and each one's own `typeProperties` once it is chosen. */
function addTypes(owner: JsonObject, types: readonly TypeDefinition[]): void {
  descend(owner, 'properties', 'type').enum = types.map(({ type }) => type);
  owner.allOf = types.map(({ type, schema }) => ({
    if: { properties: { type: { const: type } }, required: ['type'] },
    then: { properties: { typeProperties: toJsonSchema(schema) } },
  }));
}

/** For an editor's completion and hover text. */
export function jsonSchemas(catalog: Catalog): Record<EntityKind, JsonObject> {
  const linkedService = toJsonSchema(linkedServiceSchema);
  const dataset = toJsonSchema(datasetSchema);
  const pipeline = toJsonSchema(pipelineSchema);
  addTypes(descend(linkedService, 'properties', 'properties'), catalog.linkedServices);
  addTypes(descend(dataset, 'properties', 'properties'), catalog.datasets);
  addTypes(
    descend(pipeline, 'properties', 'properties', 'properties', 'activities', 'items'),
    catalog.activities,
  );
  return { linkedService, dataset, pipeline };
}
