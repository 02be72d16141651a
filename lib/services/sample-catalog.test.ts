import { PGlite } from '@electric-sql/pglite';
import { unzipSync } from 'fflate';
import { expect, onTestFinished, test } from 'vitest';
import { activityTypes } from '@/lib/activities/registry';
import { computeTypes } from '@/lib/computes/registry';
import { connectors, datasetTypes } from '@/lib/connectors/registry';
import { checkFactory } from '@/lib/definitions/check-factory';
import { readDefinition } from '@/lib/definitions/read-definition';
import { loadSamples } from './sample-catalog';

const samples = await loadSamples();
const catalog = {
  linkedServices: [...connectors, ...computeTypes],
  datasets: datasetTypes,
  activities: activityTypes,
};

test("the samples' files are where the tutorials look for them", () => {
  expect(samples.map(({ id, blobs }) => [id, blobs.map(({ path }) => path)])).toEqual([
    ['copy-to-sql', ['adftutorial/emp.txt']],
    [
      'custom-activity',
      ['adftutorial/customactivityinput/file.txt', 'customactivitycontainer/MyDotNetActivity.zip'],
    ],
    ['stored-procedure', ['adftutorial/chaininput/shapes.txt']],
  ]);
  expect(Object.keys(unzipSync(samples[1]!.blobs[1]!.content))).toEqual(['word-count.ts']);
});

test.each(samples)(
  'the definitions of $id deploy in their order, and warn only of placeholders',
  ({ definitions }) => {
    const read = definitions.map((text) => readDefinition(text, catalog));
    const problems = read.flatMap((definition) => definition.problems);
    expect(problems.filter(({ message }) => !message.includes('is a placeholder'))).toEqual([]);
    const models = read.map(({ model }) => model!);
    models.forEach((model, index) => {
      expect(checkFactory(models.slice(0, index + 1), catalog, new Set([model]))).toEqual([]);
    });
  },
);

test("the SQL serves the tutorials' names, and preparing again keeps the rows", async () => {
  const [copy, , procedures] = samples;
  const database = new PGlite();
  onTestFinished(() => database.close());
  const prepare = `${copy!.prepareSql} ${procedures!.prepareSql}`;
  await database.exec(`CREATE SCHEMA dbo; SET search_path = dbo; ${prepare}
    INSERT INTO emp (FirstName, LastName) VALUES ('a', 'b');
    CALL sp_sample("DateTime" => '1');
    CALL sp_sample2("DateTime" => '2', "Scenario" => 'fixed');
    CALL SPSproc();
    ${prepare}`);
  expect((await database.query(copy!.checkSql!)).rows).toEqual([{ id: 1, firstname: 'a', lastname: 'b' }]);
  expect((await database.query(procedures!.checkSql!)).rows).toMatchObject([
    { written_by: 'sp_sample', datetimestamp: '1' },
    { written_by: 'sp_sample2', datetimestamp: '2', scenario: 'fixed' },
    { written_by: 'SPSproc' },
  ]);
});
