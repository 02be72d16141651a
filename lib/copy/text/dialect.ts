import type { FileFormat } from '@/lib/definitions/file-format';

/** Settings of an activity's source or sink, from before formats had them. A format's own setting wins. */
export type OlderSettings = Pick<
  FileFormat,
  'columnDelimiter' | 'firstRowAsHeader' | 'skipLineCount' | 'treatEmptyAsNull'
> & { nullValues?: string[] };

/** A TextFormat with its defaults filled in, apart from those whose absence says that the user has not chosen. */
export interface Dialect {
  columnDelimiter: string;
  rowDelimiter?: string;
  /** Empty where the user has said that quotes are text. */
  quoteChar?: string;
  escapeChar?: string;
  /** All are read, and the first is written. */
  nullValues: string[];
  treatEmptyAsNull: boolean;
  firstRowAsHeader?: boolean;
  skipLineCount: number;
  encodingName: string;
}

export function toDialect(format: Partial<FileFormat> = {}, older: OlderSettings = {}): Dialect {
  return {
    columnDelimiter: format.columnDelimiter ?? older.columnDelimiter ?? ',',
    rowDelimiter: format.rowDelimiter,
    quoteChar: format.quoteChar,
    escapeChar: format.escapeChar,
    nullValues: format.nullValue === undefined ? (older.nullValues ?? ['\\N', 'NULL']) : [format.nullValue],
    treatEmptyAsNull: format.treatEmptyAsNull ?? older.treatEmptyAsNull ?? true,
    firstRowAsHeader: format.firstRowAsHeader ?? older.firstRowAsHeader,
    skipLineCount: format.skipLineCount ?? older.skipLineCount ?? 0,
    encodingName: format.encodingName ?? 'UTF-8',
  };
}

/** The characters that can end a row. */
export function rowEnds({ rowDelimiter = '\n' }: Dialect): string {
  return /[\r\n]/.test(rowDelimiter) ? '\r\n' : rowDelimiter;
}
