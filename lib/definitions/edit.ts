import { applyEdits, modify, parse } from 'jsonc-parser';
import { findKey, type Json, type JsonObject } from './json';

/** Sets keys under `properties` in a valid definition, keeping its comments and its spelling of keys. */
export function setProperties(text: string, values: Record<string, Json>): string {
  const root = parse(text) as JsonObject;
  const owner = findKey(root, 'properties') ?? 'properties';
  return Object.entries(values).reduce((edited, [key, value]) => {
    const path = [owner, findKey(root[owner] as JsonObject, key) ?? key];
    return applyEdits(
      edited,
      modify(edited, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
    );
  }, text);
}
