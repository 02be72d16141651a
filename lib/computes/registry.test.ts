import { expect, test } from 'vitest';
import { localProcesses } from './local-process';
import { computeTypes, openCompute } from './registry';

const service = (type: string, sandboxed: boolean) => ({ name: 'Pool', type, typeProperties: {}, sandboxed });

test.each(computeTypes)('the template of $type fits its schema', ({ schema, template }) => {
  expect(schema.safeParse(template).error).toBeUndefined();
});

test('LocalCompute, and Azure Batch in the sandbox, run on this machine', () => {
  expect(openCompute(service('localcompute', false))).toBe(localProcesses);
  expect(openCompute(service('AzureBatch', true))).toBe(localProcesses);
});

test('an unbound Azure Batch never falls back to this machine', () => {
  expect(() => openCompute(service('AzureBatch', false))).toThrow(/real Azure Batch\. Bind .* Pool/);
});

test('other types are refused by name', () => {
  expect(() => openCompute(service('HDInsight', false))).toThrow(/HDInsight.*LocalCompute or AzureBatch/);
});
