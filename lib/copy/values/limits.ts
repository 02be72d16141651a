import type { TableColumn } from '@/lib/connectors/sql-store';
import { count } from '../wording';
import { BadValue, type Convert } from './bad-value';
import { withoutTrailingZeros } from './numbers';

/** What SQL Server's older types hold: three-hundredths of a second, and whole minutes. */
const COARSE_TIMES = new Map([
  ['datetime', /:\d\d(?:\.(?:\d\d?|\d\d[037]0*))?$/],
  ['smalldatetime', /:00(?:\.0+)?$/],
]);

/** Refuses a value of the column's type that the database would round or cut. */
export function limiter(column: TableColumn): Convert | undefined {
  const { type, maxLength, precision, scale } = column;
  const refuse = (reason: string): never => {
    throw new BadValue(
      `${reason}, so it does not fit ${column.sqlType}. Change the value or the column's type.`,
    );
  };
  const checkFraction = (digits: string, most: number): void => {
    if (digits.length > most && withoutTrailingZeros(digits).length > most) {
      refuse(`has more than ${count(most, 'digit')} after the point`);
    }
  };

  if (maxLength !== undefined && (type === 'String' || type === 'Byte[]')) {
    return (value) => {
      if (value.length <= maxLength) return value;
      const length = type === 'String' ? codePoints(value) : Buffer.byteLength(value, 'base64');
      return length <= maxLength
        ? value
        : refuse(`has ${length} ${type === 'String' ? 'characters' : 'bytes'}`);
    };
  }
  if (type === 'Decimal' && scale !== undefined) {
    return (value) => {
      const point = value.indexOf('.');
      if (point >= 0 && value.length - point - 1 > scale) checkFraction(value.slice(point + 1), scale);
      const start = value[0] === '-' ? 1 : 0;
      const wholeDigits = value[start] === '0' ? 0 : (point < 0 ? value.length : point) - start;
      const fits =
        precision === undefined || wholeDigits <= Math.max(0, precision - scale) || value === 'NaN';
      return fits ? value : refuse(`has ${wholeDigits} digits before the point`);
    };
  }
  if (column.dateOnly) {
    return (value) => (/[1-9]/.test(value.slice(10)) ? refuse('has a time of day') : value.slice(0, 10));
  }
  const coarse = COARSE_TIMES.get(column.sqlType);
  if (coarse) return (value) => (coarse.test(value) ? value : refuse('would be rounded'));
  if (scale !== undefined && (type === 'Datetime' || type === 'Datetimeoffset' || type === 'Timespan')) {
    return (value) => {
      checkFraction(/:\d\d\.(\d+)/.exec(value)?.[1] ?? '', scale);
      return value;
    };
  }
  return undefined;
}

function codePoints(text: string): number {
  return text.length - (text.match(/[\udc00-\udfff]/g)?.length ?? 0);
}
