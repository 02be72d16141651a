import { expect, test } from './support/test';

const store = {
  name: 'Store',
  properties: {
    type: 'AzureStorage',
    typeProperties: {
      connectionString: 'DefaultEndpointsProtocol=https;AccountName=<name>;AccountKey=<key>',
    },
  },
};

const dataset = (name: string) => ({
  name,
  properties: {
    type: 'AzureBlob',
    linkedServiceName: 'Store',
    typeProperties: { folderPath: `data/${name}` },
    availability: { frequency: 'Hour', interval: 1 },
  },
});

test("leads from a OneTime pipeline's dataset to the pipeline, and to the store it lacks", async ({
  portal,
}) => {
  const copy = {
    name: 'Copy',
    type: 'Copy',
    inputs: [{ name: 'In' }],
    outputs: [{ name: 'Out' }],
    typeProperties: { source: { type: 'BlobSource' }, sink: { type: 'BlobSink' } },
  };
  const properties = { pipelineMode: 'OneTime', datasets: ['In', 'Out'].map(dataset), activities: [copy] };
  await portal.createFactoryWith([store, { name: 'Once', properties }]);

  await portal.open('Diagram');
  await portal.node('Once').click();
  await expect(portal.region('Pipeline')).toContainText('OneTime');
  await expect(portal.region('Pipeline')).not.toContainText('no active period');
  await portal.node('Once.Out').click();
  await portal.link('Definition', portal.region('Dataset')).click();
  await expect(portal.editor).toContainText('OneTime');

  await portal.open('Diagram');
  await portal.link('Store').click();
  await portal.button('Use sandbox').click();
  await portal.open('Diagram');
  await expect(portal.node('Once')).toBeVisible();
  await expect(portal.link('Store')).toBeHidden();
});

test('finds a dataset in a diagram too large to read', async ({ portal, page }) => {
  const datasets = Array.from({ length: 60 }, (_, index) => dataset(`Table${index}`));
  await portal.createFactoryWith([store, ...datasets]);

  await portal.open('Diagram');
  await expect(portal.node('Table0')).toBeInViewport();
  await page.getByPlaceholder('Find a dataset or pipeline').fill('table59');
  await page.getByRole('option', { name: 'Table59' }).click();
  await expect(portal.heading('Table59')).toBeVisible();
  await expect(portal.node('Table59')).toBeInViewport();
});
