import { createScanner, parseTree, type Node } from 'jsonc-parser';
import { MASK, NOT_KEPT, replaceSecretsIn } from './secret-patterns';

export { MASK, NOT_KEPT };

export interface Secret {
  /** Says where it is, and stays the same while the rest of the definition is edited. */
  id: string;
  value: string;
  /** The string that holds it. */
  node: Node;
  /** Changes when the secret would be sent somewhere else. */
  address: string;
}

/** Settings that have no say in who receives a secret. Any other might. */
const HARMLESS_NAME = /^(description|database|schema|poolname|user(name|id)?)$|timeout$/i;
/** Settings of a connection string that have no say in who receives its password. */
const HARMLESS_SETTING =
  /(^|;)\s*(database|initial catalog|(connect(ion)? )?timeout|application name)\s*=[^;]*/gi;

const MAX_DEPTH = 200;

interface Text {
  node: Node;
  path: string;
  name: string;
}

function child(node: Node, name: string): Node | undefined {
  return node.children?.find(({ children }) => String(children?.[0]?.value).toLowerCase() === name)
    ?.children?.[1];
}

function* strings(node: Node | undefined, path = '', name = '', depth = 0): Generator<Text> {
  if (!node || depth > MAX_DEPTH) return;
  if (node.type === 'string' || node.type === 'number') yield { node, path, name };
  for (const [index, item] of (node.children ?? []).entries()) {
    if (node.type === 'array') {
      // By name, so that reordering activities moves no secret to another.
      const step = String(child(item, 'name')?.value ?? index).toLowerCase();
      yield* strings(item, `${path}/${step}`, name, depth + 1);
    } else {
      const key = String(item.children?.[0]?.value).toLowerCase();
      const secure = key === 'value' && /^securestring$/i.test(String(child(node, 'type')?.value));
      const owner = key === 'value' ? name : key;
      yield* strings(item.children?.[1], `${path}/${key}`, secure ? 'secret' : owner, depth + 1);
    }
  }
}

/** The `typeProperties` that a value is in or, outside any, its own object. */
const scopeOf = ({ path }: Text): string =>
  /^.*?\/(typeproperties|transformation|location)(?=\/)/.exec(path)?.[0] ??
  path.slice(0, path.lastIndexOf('/'));

/** By scope: all that is said beside its secrets, whatever the order. */
function addressesOf(all: Text[]): Map<string, string> {
  const settings = new Map<string, string[]>();
  for (const text of all) {
    const [scope, { node, path, name }] = [scopeOf(text), text];
    const rest = replaceSecretsIn(String(node.value), name, () => '').replace(HARMLESS_SETTING, '');
    if (!settings.has(scope)) settings.set(scope, []);
    if (rest && !HARMLESS_NAME.test(name))
      settings.get(scope)?.push(JSON.stringify([path.slice(scope.length), rest]));
  }
  return new Map([...settings].map(([scope, list]) => [scope, list.sort().join()]));
}

interface Edit {
  offset: number;
  length: number;
  content: string;
}

/** A commented-out secret is still a secret. Nothing reads it, so it is masked for good. */
function maskComments(source: string): Edit[] {
  const edits: Edit[] = [];
  const scanner = createScanner(source);
  for (scanner.scan(); scanner.getTokenOffset() < source.length; scanner.scan()) {
    const [offset, length] = [scanner.getTokenOffset(), scanner.getTokenLength()];
    const token = source.slice(offset, offset + length);
    if (!/^\/[/*]/.test(token)) continue;
    const content = token
      .replace(
        /"([\w -]{1,64})"(\s*:\s*)"((?:\\.|[^"\\])*)"/g,
        (_, name: string, colon: string, value: string) => {
          return `"${name}"${colon}"${replaceSecretsIn(value, name, () => MASK)}"`;
        },
      )
      .replace(/\b((?:password|pwd|accountkey|sig)\s{0,9}=\s{0,9})(?!<)(?:(?!\*\/)[^;"\s])+/gi, `$1${MASK}`);
    edits.push({ offset, length, content });
  }
  return edits;
}

/** Rewrites each secret of a definition, of any type, and leaves the rest as authored. Tolerates broken JSON. */
export function replaceSecrets(source: string, replace: (secret: Secret) => string): string {
  const all = [...strings(parseTree(source, [], { allowTrailingComma: true }))];
  const edits = maskComments(source);
  let addresses: Map<string, string> | undefined;
  for (const holder of all) {
    const { node, name, path } = holder;
    const text =
      node.type === 'string' ? String(node.value) : source.slice(node.offset, node.offset + node.length);
    const replaced = replaceSecretsIn(text, name, (value, index) =>
      replace({
        id: `${path}#${index}`,
        value,
        node,
        get address() {
          return (addresses ??= addressesOf(all)).get(scopeOf(holder)) ?? '';
        },
      }),
    );
    if (replaced !== text)
      edits.push({ offset: node.offset, length: node.length, content: JSON.stringify(replaced) });
  }
  let result = '';
  let position = 0;
  for (const { offset, length, content } of edits.sort((a, b) => a.offset - b.offset)) {
    result += source.slice(position, offset) + content;
    position = offset + length;
  }
  return result + source.slice(position);
}

/** For a browser draft, which must hold no secret. A mask stays, as it stands for one that the server has. */
export function withoutSecrets(source: string): string {
  return replaceSecrets(source, ({ value }) => (value === MASK ? MASK : NOT_KEPT));
}
