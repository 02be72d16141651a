import { getNodePath } from 'jsonc-parser';
import type { Catalog } from './catalog';
import { normalizeText } from './decode';
import { Document, type Issue } from './document';
import { formatPath, isObject, property, type Json, type JsonPath } from './json';
import type { Model } from './model';
import { toCurrentLayout } from './older-layout';
import type { EntityKind, Problem } from './problem';
import { fillSecrets, secretToken } from './secret-tokens';
import { MASK, replaceSecrets } from './secrets';
import { findMisreadTimespans, findPlaceholders } from './traps';
import { V1Reader } from './v1-model';

const MAX_PROBLEMS = 200;
const MAX_SECRETS = 2000;

export interface DefinitionSecret {
  id: string;
  value: string;
  address: string;
  path: JsonPath;
}

/** One entity's text, read by itself. References to others are checked by `checkFactory`. */
export interface Definition {
  kind: EntityKind;
  name?: string;
  /** As authored, with secrets masked. */
  text: string;
  /** In the order of the model's tokens. */
  secrets: DefinitionSecret[];
  /** Absent when it has an error, other than asking for what is not implemented. */
  model?: Model;
  problems: Problem[];
  locate(issue: Issue): Problem;
}

function kindOf(value: Json | undefined, hint?: EntityKind): EntityKind {
  const has = (key: string): boolean => property(property(value, 'properties'), key) !== undefined;
  if (has('activities')) return 'pipeline';
  if (has('availability') || (has('linkedServiceName') && has('typeProperties'))) return 'dataset';
  const isPlainlyAService = has('type') && !has('linkedServiceName') && hint === 'pipeline';
  return isPlainlyAService ? 'linkedService' : (hint ?? 'linkedService');
}

function findWrongSort(value: Json, text: string): Issue | undefined {
  if (/"referenceName"\s*:/i.test(text) && /"type"\s*:\s*"\w+Reference"/i.test(text)) {
    const message = 'This is Data Factory version 2 JSON. Slicework runs only version 1 so far.';
    return { path: [], message, unsupported: true };
  }
  if (isObject(property(value, 'properties'))) return undefined;
  const message =
    property(value, 'outputs') === undefined
      ? 'A definition is an object with a "name" and "properties".'
      : 'This is one activity, not a whole pipeline. Put it in a pipeline’s "activities".';
  return { path: [], message };
}

/** Where a placeholder breaks a rule, the placeholder is the cause to name. */
function withPlaceholders(issues: Issue[], value: Json): Issue[] {
  const key = ({ path }: Issue): string => formatPath(path).toLowerCase();
  const placeholders = new Map(findPlaceholders(value).map((issue) => [key(issue), issue]));
  const explained = issues.map((issue) => {
    const cause = issue.severity === 'warning' ? undefined : placeholders.get(key(issue));
    if (cause) placeholders.delete(key(issue));
    return cause ? { path: issue.path, message: cause.message } : issue;
  });
  return [...explained, ...placeholders.values()];
}

/** `hint` is the kind to assume where the text does not show it. */
export function readDefinition(source: string, catalog: Catalog, hint?: EntityKind): Definition {
  const document = new Document(normalizeText(source));
  const locate = (issue: Issue): Problem => document.locate(fillSecrets(issue, () => MASK));
  const kind = kindOf(document.value, hint);
  if (document.value === undefined)
    return { kind, text: '', secrets: [], problems: document.problems, locate };

  const secrets: DefinitionSecret[] = [];
  const tokenized = replaceSecrets(document.text, ({ id, value, address, node }) =>
    secretToken(secrets.push({ id, value, address, path: getNodePath(node) }) - 1),
  );
  const text = replaceSecrets(document.text, () => MASK);
  if (secrets.length > MAX_SECRETS) {
    const problem = locate({ path: [], message: `A definition can hold at most ${MAX_SECRETS} secrets.` });
    return { kind, text, secrets: [], problems: [problem], locate };
  }
  // The masked text is what a restart reads, so it too must be within the limits.
  const [tooLarge] = secrets.length > 0 ? new Document(text).problems : [];
  if (tooLarge) return { kind, text, secrets: [], problems: [tooLarge], locate };
  const authored = secrets.length > 0 ? (new Document(tokenized, Infinity).value ?? null) : document.value;
  const value = toCurrentLayout(kind, authored);

  const wrongSort = findWrongSort(value, document.text);
  const found: Issue[] = wrongSort ? [wrongSort] : findMisreadTimespans(value);
  const model = wrongSort ? undefined : new V1Reader(catalog, found).read(kind, value);
  const issues = withPlaceholders(found, value).map((issue) =>
    model?.kind === 'linkedService' && model.role && issue.placeholder
      ? { ...issue, message: `${issue.message.slice(0, -1)}, or bind this linked service to the sandbox.` }
      : issue,
  );
  const errors = issues.filter(({ severity }) => severity !== 'warning');
  const name = property(value, 'name');
  return {
    kind,
    name: typeof name === 'string' ? name : undefined,
    text,
    secrets,
    model: errors.every(({ unsupported }) => unsupported) ? model : undefined,
    problems: [...errors, ...issues.filter(({ severity }) => severity === 'warning')]
      .slice(0, MAX_PROBLEMS)
      .map(locate),
    locate,
  };
}
