import { fillSecrets } from '@/lib/definitions/secret-tokens';
import { MASK } from '@/lib/definitions/secrets';
import { UserError } from '@/lib/errors';
import { escapeRegExp } from '@/lib/escape-regexp';
import type { Store } from '@/lib/store/store';
import type { SecretsReference } from './attempt';

/** Decrypts the secrets that an attempt names. A revision's never change, so each is read once. */
export class SecretSource {
  private readonly opened = new Map<string, string[]>();

  constructor(private readonly store: Pick<Store, 'definitions' | 'vault'>) {}

  async values({ entityId, revision, ids }: SecretsReference): Promise<string[]> {
    if (ids.length === 0) return [];
    const key = `${entityId} ${revision}`;
    let values = this.opened.get(key);
    if (!values) {
      const sealed = await this.store.definitions.sealedSecrets(entityId, revision);
      if (!sealed) throw new UserError('A definition that this run needs has been deleted.');
      const stored = this.store.vault.open(entityId, sealed);
      values = ids.map((id) => stored.find((secret) => secret.id === id)?.value ?? MASK);
      this.opened.set(key, values);
    }
    return values;
  }
}

/** The ways a secret turns up in a message: bare of its quotes, escaped for JSON or a URL, or a line at a time. */
function spellings(secret: string): string[] {
  const quoted = /^(["'{])(.*)(["'}])\s*$/s.exec(secret);
  const bare = quoted?.[3] ? (quoted[2] ?? '').replaceAll(quoted[3].repeat(2), quoted[3]) : secret.trim();
  const encoded = new URLSearchParams({ '': bare }).toString().slice(1);
  const decoded = new URLSearchParams(`=${bare.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('') ?? '';
  const lines = bare.split(/\r?\n/).filter((line) => line.length >= 16);
  return [
    secret,
    bare,
    JSON.stringify(bare).slice(1, -1),
    encoded,
    encoded.replaceAll('+', '%20'),
    decoded,
    ...lines,
  ];
}

/** Hands out the secrets of one piece of work, and masks each one that it has handed out in any text. */
export class SecretScope {
  private readonly known = new Set<string>();
  private pattern?: RegExp;

  constructor(private readonly source: SecretSource) {}

  /** `value` with its tokens replaced by the secrets. */
  async reveal<T>(value: T, reference: SecretsReference): Promise<T> {
    if (reference.ids.length === 0) return value;
    const values = await this.source.values(reference);
    for (const spelling of values.flatMap(spellings)) if (spelling) this.known.add(spelling);
    this.pattern = undefined;
    return fillSecrets(value, (index) => values[index] ?? MASK);
  }

  readonly mask = (text: string): string => {
    if (this.known.size === 0) return text;
    this.pattern ??= new RegExp(
      [...this.known]
        .sort((a, b) => b.length - a.length)
        // A very short secret is masked only as a word, or it would be guessed from the words it ruins.
        .map((secret) =>
          secret.length < 4 ? `(?<!\\w)${escapeRegExp(secret)}(?!\\w)` : escapeRegExp(secret),
        )
        .join('|'),
      'g',
    );
    return text.replace(this.pattern, MASK);
  };
}
