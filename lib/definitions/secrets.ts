import { createScanner, parseTree, type Node } from 'jsonc-parser';

/** Stands for a stored secret in everything that leaves the server. */
export const MASK = '**********';
/** Stands for a secret that was typed into a draft and not kept. */
export const NOT_KEPT = '<secret not kept in drafts>';

export interface Secret {
  /** Says where it is, and stays the same while the rest of the definition is edited. */
  id: string;
  value: string;
  /** The string that holds it. */
  node: Node;
  /** Changes when the secret would be sent somewhere else. */
  address: string;
}

const SECRET_NAME =
  /(password|passwd|pwd|passphrase|secret|token|credentials?|signature|(api|access|account|auth|function|license|principal|private|secret|shared|storage|subscription)[ _-]?key|keycontent|embeddedcertdata|authorization|^key|^pfx|^sas)$/i;
const ADDRESS_NAME =
  /(ur[il]|host|server|endpoint|account(name)?|port|address|domain|tenant|authority|type)$/i;
/** Settings of a connection string that have no say in who receives its password. */
const HARMLESS_SETTING =
  /(^|;)\s*(database|initial catalog|(connect(ion)? )?timeout|application name)\s*=[^;]*/gi;

/** Secrets inside longer text: in a connection string, in a URL's query, and before a URL's host. */
const EMBEDDED = new RegExp(
  [
    /(?<=(?:^|[;"])\s{0,9}(?:password|pwd|accountkey|sharedaccess(?:signature|key)|(?:client ?)?secret|(?:access ?)?token)\s{0,9}=\s{0,9})(?:"(?:[^"]|"")*"|'(?:[^']|'')*'|\{(?:[^}]|\}\})*\}|[^;\s])[^;]*/,
    /(?<=[?&](?:sig|code|password|(?:access_)?token|(?:api[_-]?)?key)=)[^&;\s]+/,
    /(?<=:\/\/[^\s:/@]{0,128}:)[^\s/]+(?=@)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);
/** SQL and paths say `password=` and `key` without holding a secret. */
const CODE_NAME = /(query|script|folderpath|filename|columnmappings|description)$/i;
const MAX_DEPTH = 200;

/** A template's `<password>` is no secret, and hiding it would hide that it was never filled in. */
const isPlaceholder = (value: string): boolean =>
  /^<[a-z _-]*(key|password|secret|token|sas|signature)[a-z _-]*>$/i.test(value) && value !== NOT_KEPT;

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

/** Rewrites each secret in one string. */
function replaceIn(text: string, name: string, replace: (value: string, index: number) => string): string {
  let index = 0;
  const visit = (value: string): string =>
    value === '' || isPlaceholder(value) ? value : replace(value, index++);
  if (SECRET_NAME.test(name)) return visit(text);
  return CODE_NAME.test(name) ? text : text.replace(EMBEDDED, visit);
}

/** The addresses named beside the secret, and the rest of the string that holds it. */
function addressOf(holder: Text, all: Text[]): string {
  const scope = holder.path.replace(/(?<=\/typeproperties)\/.*|\/[^/]*$/, '');
  return all
    .filter((text) => text === holder || (text.path.startsWith(`${scope}/`) && ADDRESS_NAME.test(text.name)))
    .map(
      ({ node, name }) =>
        `${name}=${replaceIn(String(node.value), name, () => '').replace(HARMLESS_SETTING, '')}`,
    )
    .sort()
    .join('\n');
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
          return `"${name}"${colon}"${replaceIn(value, name, () => MASK)}"`;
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
  for (const holder of all) {
    const { node, name, path } = holder;
    const text =
      node.type === 'string' ? String(node.value) : source.slice(node.offset, node.offset + node.length);
    const replaced = replaceIn(text, name, (value, index) =>
      replace({
        id: `${path}#${index}`,
        value,
        node,
        get address() {
          return addressOf(holder, all);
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
