import { z } from 'zod';
import { parameterValue, toArgument } from '@/lib/connectors/sql/parameters';
import { UserError } from '@/lib/errors';
import type { ActivityType } from './activity';

const NEEDS_OUTPUT = 'A stored procedure runs on the database of its first output dataset';

const schema = z.looseObject({
  storedProcedureName: z
    .string()
    .min(1)
    .describe("A procedure in the database of the activity's first output: name or schema.name."),
  storedProcedureParameters: z
    .record(z.string().min(1), parameterValue)
    .optional()
    .describe('A value, or null, for each parameter by name.'),
});

export const storedProcedureActivity: ActivityType<z.infer<typeof schema>> = {
  type: 'SqlServerStoredProcedure',
  title: 'Stored procedure',
  schema,
  template: { storedProcedureName: '<procedure name>', storedProcedureParameters: {} },

  checkWiring(_, { outputs: [output] }) {
    if (!output) return [{ path: ['outputs'], message: `${NEEDS_OUTPUT}. Add one.` }];
    if (output.role !== 'files') return [];
    return [
      {
        path: ['outputs', 0],
        message: `${NEEDS_OUTPUT}, but ${output.name} is made of files. Put a table first.`,
      },
    ];
  },

  rerunWarning: ({ storedProcedureName }) =>
    `This calls ${storedProcedureName} again. What it did before is not undone, so rows that it added may be added twice.`,

  async run({ properties, outputs: [output], log, signal, beforeCommit }) {
    if (!output) throw new UserError(`${NEEDS_OUTPUT}. Add one.`);
    const name = properties.storedProcedureName;
    const parameters = Object.entries(properties.storedProcedureParameters ?? {}).map(([name, value]) =>
      toArgument(name, value),
    );
    const list = parameters.map(({ name, value }) => `${name} = ${value ?? 'NULL'}`);
    log.system(`Calling ${name}(${list.join(', ')}) on ${output.linkedService.name}.`);
    const store = await output.sql();
    await store.call(
      { name, parameters },
      {
        signal,
        beforeCommit: (receipt) => beforeCommit(output, receipt, true),
        onMessage: (text) => log.user(text),
      },
    );
    log.system('Committed.');
    return { storedProcedureName: name };
  },
};
