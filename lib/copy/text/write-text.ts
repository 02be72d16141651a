import iconv from 'iconv-lite';
import type { Row } from '@/lib/connectors/sql-store';
import { UserError } from '@/lib/errors';
import { type ColumnPlan, reshaper } from '../reshape';
import type { Batch } from '../rows';
import { BadValue, type Convert } from '../values/bad-value';
import { chain } from '../values/convert';
import { show } from '../wording';
import { type Dialect, rowEnds } from './dialect';
import { beyondEncoding } from './encoding';

const CHUNK_CHARACTERS = 256 * 1024;

/** The bytes of a delimited file. `plans` make its columns from rows that are `width` wide. */
export async function* writeText(
  batches: AsyncIterable<Batch>,
  plans: ColumnPlan[],
  width: number,
  dialect: Dialect,
): AsyncGenerator<Uint8Array> {
  const { columnDelimiter, rowDelimiter = '\r\n', encodingName, nullValues } = dialect;
  const [nullValue = ''] = nullValues;
  const encoder = iconv.getEncoder(encodingName);
  const checkEncoding: Convert = (value) => {
    if (!/[\u0080-\uffff]/.test(value)) return value;
    let lacking = beyondEncoding(encodingName)?.exec(value)?.[0];
    iconv.encode(value, encodingName, { invalidCharHandler: (character) => void (lacking ??= character) });
    if (lacking)
      throw new BadValue(`holds ${show(lacking)}, which ${encodingName} lacks. Set another encodingName.`);
    return value;
  };
  const toField = chain(
    /^utf/i.test(encodingName) ? undefined : checkEncoding,
    fieldWriter(dialect),
  ) as Convert;
  const reshape = reshaper(
    plans.map((plan) => ({ ...plan, convert: chain(plan.convert, toField) })),
    width,
  );

  let text = '';
  const add = (row: Row): void => {
    text += row[0] ?? nullValue;
    for (let index = 1; index < row.length; index++) text += columnDelimiter + (row[index] ?? nullValue);
    text += rowDelimiter;
  };
  if (dialect.firstRowAsHeader && plans.length > 0) add(plans.map(({ name }) => headerField(name, toField)));
  for await (const batch of batches) {
    for (const row of reshape(batch)) add(row);
    if (text.length < CHUNK_CHARACTERS) continue;
    yield encoder.write(text);
    text = '';
  }
  yield Buffer.concat([encoder.write(text), encoder.end() ?? Buffer.alloc(0)]);
}

function headerField(name: string, toField: Convert): string {
  try {
    return toField(name);
  } catch (error) {
    throw error instanceof BadValue ? new UserError(`The column name ${show(name)} ${error.message}`) : error;
  }
}

/** Spells a value so that it reads back as itself, or refuses it. */
function fieldWriter(dialect: Dialect): Convert {
  const { columnDelimiter, quoteChar = '', escapeChar = '', nullValues } = dialect;
  const marks = (columnDelimiter + rowEnds(dialect) + quoteChar + escapeChar).split('');
  const special = new RegExp(
    `[${marks.map((mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`).join('')}]`,
  );
  const everySpecial = new RegExp(special, 'g');
  const longestNull = Math.max(...nullValues.map((spelling) => spelling.length));
  const readsAsNull = (text: string): boolean => text.length <= longestNull && nullValues.includes(text);

  if (quoteChar) {
    return (value) =>
      value === '' || special.test(value) || readsAsNull(value)
        ? quoteChar + value.split(quoteChar).join(quoteChar + quoteChar) + quoteChar
        : value;
  }
  return (value) => {
    let field = value;
    if (special.test(value)) {
      if (!escapeChar) {
        const what = value.includes(columnDelimiter) ? 'column' : 'row';
        throw new BadValue(
          String.raw`holds the ${what} delimiter. Set "quoteChar": "\"" in the output's format.`,
        );
      }
      field = value.replace(everySpecial, (mark) => escapeChar + mark);
    }
    if (readsAsNull(field)) {
      throw new BadValue(
        "is text that would be read as NULL. Set quoteChar or another nullValue in the output's format.",
      );
    }
    return field;
  };
}
