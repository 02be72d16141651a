import iconv from 'iconv-lite';
import { z } from 'zod';
import { flag, integer } from './fields';

const oneCharacter = z
  .string()
  .max(
    1,
    'Write one character. A tab is "\\t", with a single backslash, and any other may be written "\\u0001".',
  );

export const delimiter = oneCharacter.min(1, 'Write one character.');

export const fileFormat = z
  .looseObject({
    type: z
      .enum(['TextFormat', 'JsonFormat', 'AvroFormat', 'OrcFormat', 'ParquetFormat'])
      .refine((type) => type === 'TextFormat', {
        error: ({ input }) =>
          `Slicework does not implement ${String(input)} yet. To copy such files unchanged, leave out format on both datasets.`,
        params: { unsupported: true },
      })
      .describe('TextFormat is delimited text, such as CSV.'),
    columnDelimiter: delimiter.optional().describe('The character between columns; a comma by default.'),
    rowDelimiter: z
      .string()
      .regex(/^(.|\r\n)$/s, 'Write one character, such as "\\n", or "\\r\\n".')
      .optional()
      .describe('The character between rows. By default any line end is read, and CRLF is written.'),
    quoteChar: oneCharacter
      .optional()
      .describe(
        'Encloses values that hold a delimiter; none by default. "" says that quotes are plain text.',
      ),
    escapeChar: oneCharacter
      .optional()
      .describe('Comes before a delimiter that is part of a value; none by default. Not with quoteChar.'),
    nullValue: z
      .string()
      .optional()
      .describe('The text that stands for NULL. By default \\N and NULL are read, and \\N is written.'),
    treatEmptyAsNull: flag.optional().describe('Read an empty, unquoted field as NULL; true by default.'),
    firstRowAsHeader: flag.optional().describe('The first row holds the column names; false by default.'),
    skipLineCount: integer(0)
      .optional()
      .describe('Lines to skip at the top of each file, before any header.'),
    encodingName: z
      .string()
      .refine((name): boolean => iconv.encodingExists(name), {
        error: ({ input }) =>
          `The encodingName "${String(input)}" is not known. Use a name such as UTF-8, utf-16 or windows-1252.`,
      })
      .optional()
      .describe('Such as windows-1252 or utf-16; UTF-8 by default.'),
  })
  .superRefine(({ columnDelimiter = ',', rowDelimiter = '\r\n', quoteChar, escapeChar }, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    if (quoteChar && escapeChar) refuse('escapeChar', 'Set quoteChar or escapeChar, not both.');
    if (rowDelimiter.includes(columnDelimiter)) {
      refuse('columnDelimiter', 'columnDelimiter must differ from the row delimiter.');
    }
    for (const [key, character] of Object.entries({ quoteChar, escapeChar })) {
      if (character && (columnDelimiter + rowDelimiter).includes(character)) {
        refuse(key, `${key} must differ from both delimiters.`);
      }
    }
  })
  .describe('How the files are read and written. With none on either side, Copy moves bytes unchanged.');

export type FileFormat = z.infer<typeof fileFormat>;
