import { UserError } from '@/lib/errors';
import type { ProcedureCall } from '../sql-store';
import { withName } from './names';

export type Argument = ProcedureCall['parameters'][number];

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
