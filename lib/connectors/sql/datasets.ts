import { z } from 'zod';
import type { DatasetType } from '../connector';

const TABLE_NAME = 'The table or view: name, schema.name or [schema].[name].';

function tableType(type: string, title: string, tableName: z.ZodType<string | undefined>) {
  return {
    type,
    title,
    role: 'sql',
    schema: z.looseObject({ tableName }),
    template: { tableName: '<table name>' },
    locate: ({ tableName = '' }) => ({ kind: 'table', table: tableName }),
  } satisfies DatasetType<{ tableName?: string }>;
}

const required = z.string().min(1).describe(TABLE_NAME);

export const tableDatasets: readonly DatasetType[] = [
  tableType('AzureSqlTable', 'Azure SQL table', required),
  tableType('AzureSqlDWTable', 'Azure SQL Data Warehouse table', required),
  tableType('SqlServerTable', 'SQL Server table', required),
  tableType(
    'RelationalTable',
    'Relational table',
    z.string().optional().describe(`${TABLE_NAME} Not needed where the activity gives a query.`),
  ),
];
