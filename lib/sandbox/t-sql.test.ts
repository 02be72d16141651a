import { expect, it } from 'vitest';
import { explainTSql } from './t-sql';

const named = (sql: string) => [...(explainTSql(sql) ?? '').matchAll(/^- (.+) →/gm)].map(([, name]) => name);

it.each([
  [
    'CREATE TABLE dbo.people\r\n(\r\n\tKeyNo int IDENTITY(1,1) NOT NULL,\r\n)\r\n GO\r\n',
    ['GO', 'IDENTITY(1,1)'],
  ],
  ['CREATE CLUSTERED INDEX ix ON dbo.people (KeyNo);', ['CLUSTERED']],
  [
    'CREATE TABLE t (a uniqueidentifier, b nvarchar(max), c datetime)',
    ['nvarchar', 'varchar(max)', 'uniqueidentifier', 'datetime, datetime2'],
  ],
  [
    'CREATE PROCEDURE note @Text varchar(9)\nAS\nBEGIN\n INSERT INTO [notes] VALUES (newid(), @Text)\nEND',
    ['[brackets]', '@name', 'NEWID()', 'CREATE PROCEDURE name @a type AS BEGIN … END'],
  ],
  [
    'select top 5 getdate() from dbo.[a b] with (nolock)',
    ['[brackets]', 'TOP n', 'GETDATE()', 'NOLOCK, SET NOCOUNT and the like'],
  ],
  ['CREATE PROCEDURE p() LANGUAGE sql AS $$ SELECT newid() $$', ['NEWID()']],
])('names the T-SQL in %j', (sql, constructs) => {
  expect(named(sql)).toEqual(constructs);
});

it.each([
  `SELECT 'nvarchar [a] @b', "TOP 1" -- GETDATE()`,
  'CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START 5), tags text[], datetime timestamp)',
  'SELECT a[i], ARRAY[b], ARRAY [c], d <@e, f @> g, top, datetime FROM t ORDER BY datetime',
  'CREATE PROCEDURE p(DateTime varchar) AS $$ DELETE FROM t $$',
])('finds none in %j', (sql) => {
  expect(explainTSql(sql)).toBeUndefined();
});
