import { z } from 'zod';
import type { ColumnType } from '@/lib/definitions/columns';
import { UserError } from '@/lib/errors';
import type { ProcedureCall } from '../sql-store';
import { withName } from './names';

export type Argument = ProcedureCall['parameters'][number];

export const parameterValue = z.union([z.string(), z.number(), z.boolean(), z.null()], {
  error: 'Give the value itself: text, a number, true, false or null.',
});

const PLAIN_NUMBER = new Intl.NumberFormat('en-US', { useGrouping: false, maximumSignificantDigits: 21 });

export function toArgument(name: string, value: z.infer<typeof parameterValue>, type?: ColumnType): Argument {
  if (typeof value === 'boolean') return { name, value: value ? 'True' : 'False', type };
  // String(0.0000001) has an exponent, which SQL Server's decimal does not read.
  return { name, value: typeof value === 'number' ? PLAIN_NUMBER.format(value) : value, type };
}

export function missingProcedure(name: string): UserError {
  return new UserError(`The procedure ${name} does not exist. Create it, or correct its name.`, {
    code: 'NotFound',
  });
}

const bare = (name: string): string => name.replace(/^@/, '');

/** The argument for each parameter that the call gives one. Neither case nor a leading @ matters. */
export function matchArguments<Parameter extends { name: string }>(
  call: ProcedureCall,
  parameters: readonly Parameter[],
): Map<Parameter, Argument> {
  const matched = new Map<Parameter, Argument>();
  for (const argument of call.parameters) {
    const [parameter, other] = withName(parameters, bare(argument.name), ({ name }) => bare(name));
    if (!parameter || other) {
      const names = parameters.map(({ name }) => bare(name) || '(one with no name)').join(', ');
      throw new UserError(
        `The procedure ${call.name} has no parameter ${argument.name}. It takes ${names || 'none'}. ` +
          'Correct storedProcedureParameters.',
      );
    }
    if (matched.has(parameter)) {
      throw new UserError(`storedProcedureParameters gives ${bare(parameter.name)} twice. Remove one.`);
    }
    matched.set(parameter, argument);
  }
  return matched;
}
