import { applyEdits, parseTree } from 'jsonc-parser';

/** A definition under another name, with the rest of its text as it was. */
export function renamed(text: string, name: string): string {
  const value = parseTree(text)?.children?.find(
    ({ children }) => String(children?.[0]?.value).toLowerCase() === 'name',
  )?.children?.[1];
  if (!value) return text;
  return applyEdits(text, [{ offset: value.offset, length: value.length, content: JSON.stringify(name) }]);
}
