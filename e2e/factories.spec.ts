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
