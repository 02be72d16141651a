import { readFile } from 'node:fs/promises';
import { expect, test } from './support/test';

test.beforeEach(async ({ portal }) => {
  await portal.createFactory();
  await portal.open('Sandbox');
});

test('uploads, previews, replaces, downloads and deletes a file', async ({ portal, page }) => {
  const name = 'a&b #1 100%.html';
  const markup = '<script>throw new Error("ran")</script>';
  await portal.button('Add file storage').click();
  await portal.chooseUpload('inbox/März 2020', name, 'first');
  await portal.confirm('Upload');
  await portal.file(name).click();
  await expect(portal.region(name)).toHaveText('first');

  await portal.chooseUpload('inbox/März 2020', name, markup);
  await expect(portal.dialog).toContainText(`This replaces ${name}`);
  await portal.confirm('Replace');
  await portal.file(name).click();
  await expect(portal.region(name)).toHaveText(markup);

  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: `Download ${name}` }).click();
  expect(await readFile(await (await download).path(), 'utf8')).toBe(markup);

  await portal.button(`Delete ${name}`).click();
  await portal.confirm('Delete');
  await expect(page.getByText('No files here')).toBeVisible();
});

test('explains T-SQL, and shows values exactly', async ({ portal }) => {
  await portal.button('Add a database').click();
  await portal.runSql('CREATE TABLE dbo.people (Id uniqueidentifier, Name nvarchar(50))\nGO');
  await expect(portal.region('Results').getByRole('alert')).toContainText(/T-SQL/);
  await expect(portal.region('Results').getByRole('alert')).toContainText(/PostgreSQL/);

  await portal.runSql("SELECT 9007199254740993::bigint, NULL, ''");
  await expect(portal.resultRows.getByRole('cell')).toHaveText(['9007199254740993', 'NULL', '']);
});
