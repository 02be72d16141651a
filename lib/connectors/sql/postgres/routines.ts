import { UserError } from '@/lib/errors';
import type { ProcedureCall, Value } from '../../sql-store';
import { matchArguments, missingProcedure } from '../parameters';
import { placed } from '../rows';
import { type CatalogEntry, lookUp } from './catalog';
import { quoteName, type Session } from './session';
import { encodeArgument } from './values';

interface Parameter {
  name: string;
  oid: number;
  sqlType: string;
  /** A procedure's OUT parameter, which CALL wants a NULL for. */
  output: boolean;
  optional: boolean;
}

export interface Invocation {
  isProcedure: boolean;
  /** Such as `"dbo"."p"("a" => $1::integer)`. */
  text: string;
  values: Value[];
}

// Defaults belong to the last input parameters. With no modifier, a cast to a character type cuts nothing.
const SIGNATURE = `
  SELECT prokind, coalesce(name, ''), type, format_type(type, -1), mode,
    count(*) FILTER (WHERE mode IS DISTINCT FROM 'o') OVER (ORDER BY n) > pronargs - pronargdefaults
  FROM pg_proc LEFT JOIN LATERAL
    unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames, proargmodes)
      WITH ORDINALITY AS a (type, name, mode, n)
    ON mode IS NULL OR mode IN ('i', 'b', 'v') OR prokind = 'p'
  WHERE oid = $1 ORDER BY n`;

async function signatureOf(session: Session, routine: CatalogEntry) {
  const { rows } = await session.query(SIGNATURE, [routine.oid]);
  const parameters = rows
    .filter(([, , oid]) => oid !== null)
    .map(([, name, oid, sqlType, mode, optional]): Parameter => ({
      name: name as string,
      oid: Number(oid),
      sqlType: sqlType as string,
      output: mode === 'o',
      optional: optional === 't',
    }));
  return { sql: routine.sql, isProcedure: rows[0]?.[0] === 'p', parameters };
}

type Signature = Awaited<ReturnType<typeof signatureOf>>;

function invoke(call: ProcedureCall, { sql, isProcedure, parameters }: Signature): Invocation {
  const given = matchArguments(call, parameters);
  const values: Value[] = [];
  const list = parameters.flatMap((parameter) => {
    const { name, oid, sqlType, output, optional } = parameter;
    const argument = given.get(parameter);
    if (!argument && !output) {
      if (optional) return [];
      throw new UserError(
        name
          ? `The procedure ${call.name} needs the parameter ${name}. Add it to storedProcedureParameters.`
          : `The procedure ${call.name} has a parameter with no name. Name it, so that it can be given.`,
      );
    }
    try {
      values.push(argument ? encodeArgument(argument, oid) : null);
    } catch (error) {
      throw placed(error, `The parameter ${name} of ${call.name}`);
    }
    return `${quoteName(name)} => $${values.length}::${sqlType}`;
  });
  return { isProcedure, text: `${sql}(${list.join(', ')})`, values };
}

/** Finds the procedure or function, and among overloads the one that takes the parameters named. */
export async function invocationOf(session: Session, call: ProcedureCall): Promise<Invocation> {
  const fitting: Invocation[] = [];
  let misfit: unknown = missingProcedure(call.name);
  for (const routine of await lookUp(session, 'routine', call.name)) {
    const signature = await signatureOf(session, routine);
    try {
      fitting.push(invoke(call, signature));
    } catch (error) {
      misfit = error;
    }
  }
  const [invocation, other] = fitting;
  if (!invocation) throw misfit;
  if (!other) return invocation;
  throw new UserError(
    `${fitting.length} procedures named ${call.name} take these parameters. Drop or rename all but one.`,
  );
}
