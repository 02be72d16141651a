import { expect, test } from './support/test';
import { sample } from './support/tutorials';

for (const [id, dataset, slices] of [
  ['copy-to-sql', 'EmpTable', 24],
  ['stored-procedure', 'SQLOutputDataset', 24],
  ['custom-activity', 'WordCounts', 5],
] as const) {
  test(`one click runs the sample ${id}, and its nodes stay where they are`, async ({ portal }) => {
    await portal.createSample(sample(id).title);
    const position = () =>
      portal
        .node(dataset)
        .locator('..')
        .evaluate((node) => node.style.transform);
    const before = await position();
    await expect(portal.node(dataset)).toContainText(`${slices} ready`, { timeout: 90_000 });
    expect(await position()).toBe(before);
  });
}

test('refuses a name that is taken, and deletes a factory after asking', async ({ portal, page }) => {
  const name = await portal.createFactory();
  await page.getByRole('link', { name: 'Slicework' }).click();
  await portal.button('New factory').click();
  await portal.dialog.getByLabel('Name').fill(name.toUpperCase());
  await page.keyboard.press('Enter');
  await expect(portal.dialog.getByRole('alert')).toBeVisible();
  await portal.confirm('Cancel');

  await portal.button(`Delete ${name}`).click();
  await portal.confirm('Delete factory');
  await expect(page.getByRole('link', { name })).toBeHidden();
  await page.goto(`/factories/${name}/diagram`);
  await expect(page.getByText('Not found')).toBeVisible();
});

test('a waiting slice names the file it needs; a paused pipeline waits for Resume', async ({
  portal,
  page,
}) => {
  const { text, title } = sample('custom-activity');
  await portal.createFactory();
  await portal.open('Author and deploy');
  await portal.deployInSandbox('data store', text('AzureStorageLinkedService'));
  await portal.deployInSandbox('compute', text('AzureBatchLinkedService'));
  await portal.deploy('dataset', text('Texts'));
  await portal.deploy('dataset', text('WordCounts'));
  await portal.deploy('pipeline', text('CountWordsHourly'));
  await page.getByRole('link', { name: 'Open diagram' }).click();
  await portal.node('WordCounts').click();
  await portal.slices.first().click();
  await expect(portal.region('Waiting for')).toContainText('adftutorial/customactivityinput');

  await portal.link('CountWordsHourly', portal.region('Diagram')).click();
  await portal.button('Pause').click();
  await expect(portal.node('CountWordsHourly')).toContainText('Paused');
  await portal.openStore('AzureStorageLinkedService');
  await portal.addTutorialFiles(title);

  await portal.open('Diagram');
  await portal.node('Texts').click();
  await portal.button('Check a range').click();
  await portal.confirm('Check again');
  await expect(portal.node('Texts')).toContainText('5 ready');
  await expect(portal.node('WordCounts')).toContainText('5 waiting');
  await portal.node('CountWordsHourly').click();
  await portal.button('Resume').click();
  await expect(portal.node('WordCounts')).toContainText('5 ready');
});

test('says when the server is gone or the user is signed out, and recovers', async ({
  portal,
  page,
  server,
  context,
}) => {
  await server.stop();
  await expect(page.getByText('The server is not answering')).toBeVisible();
  await server.start();
  await expect(page.getByText('Live', { exact: true })).toBeVisible();

  await context.clearCookies();
  await server.stop();
  await server.start();
  await expect(portal.button('Sign in')).toBeVisible();
});
