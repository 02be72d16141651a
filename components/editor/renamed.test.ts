import { expect, test } from 'vitest';
import { renamed } from './renamed';

test("changes the entity's name alone, whatever the case of its key", () => {
  const text = (name: string) => `{ // note\n\t"properties": { "name": "inner" }, "Name" : "${name}", }`;
  expect(renamed(text('Old'), 'New')).toBe(text('New'));
});

test('leaves a text without a name as it is', () => {
  expect(renamed('{ "properties": ', 'New')).toBe('{ "properties": ');
});
