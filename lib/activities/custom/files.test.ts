import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import type { FileLocation } from '@/lib/connectors/connector';
import { FolderStore } from '@/lib/connectors/files/folder-store';
import type { StructureColumn } from '@/lib/definitions/columns';
import { fileFormat } from '@/lib/definitions/file-format';
import { testDataset } from '@/testing/activity-context';
import { runCode, withData } from '@/testing/custom-run';
import { tempDir } from '@/testing/temp-dir';

const format = fileFormat.parse({ type: 'TextFormat', firstRowAsHeader: true });

/** The input is the folder `in`, and the output is `out/slice.txt`. */
async function setUp(
  files: Record<string, string | Uint8Array> = {},
  output: Partial<FileLocation> = {},
  structure?: StructureColumn[],
) {
  const store = new FolderStore(tempDir());
  for (const [name, content] of Object.entries(files)) await store.write(name, Buffer.from(content));
  const inputs = [testDataset('In', store, { kind: 'files', folder: 'in', format })];
  const outputs = [
    testDataset(
      'Out',
      store,
      { kind: 'files', folder: 'out', fileName: 'slice.txt', format, ...output },
      structure,
    ),
  ];
  return {
    store,
    run: (body: string) => runCode(withData(body), { inputs, outputs }),
    async written() {
      const found: Record<string, string> = {};
      for await (const { path } of store.list('out', { recursive: true }))
        found[path] = await text(await store.read(path));
      return found;
    },
  };
}

test('lists and reads files as bytes and text', async () => {
  const { run } = await setUp({ 'in/a.txt': '\ufeffcafé', 'in/b/c.txt': Buffer.from('\ufeffhi', 'utf16le') });
  const result = await run(`
    const [a, c] = await input.listFiles();
    return { a, text: await input.readText(a), wide: await input.readText(c, 'utf-16le'), bytes: [...await input.readBytes(c)] }`);
  expect(result).toEqual({
    a: { path: 'in/a.txt', size: 8 },
    text: 'café',
    wide: 'hi',
    bytes: [255, 254, 104, 0, 105, 0],
  });
});

test('streams a file from an input to an output', async () => {
  const content = randomBytes(5_000_000);
  const { run, store } = await setUp({ 'in/big.bin': content });
  await run('await output.writeFile(input.readStream())');
  const digest = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
  expect(digest(await buffer(await store.read('out/slice.txt')))).toBe(digest(content));
});

test('reads an endless file only as fast as the code does, and lets go of it', async () => {
  const { run, store } = await setUp({ 'in/endless.txt': '' });
  let chunksRead = 0;
  const endless = new Readable({
    read() {
      this.push(chunksRead++ === 0 ? 'n\n' : '1\n'.repeat(50_000));
    },
  });
  store.read = async () => endless;
  expect(await run('return (await input.readRows()[Symbol.asyncIterator]().next()).value')).toEqual({
    n: '1',
  });
  expect(chunksRead).toBeLessThan(10);
  expect(endless.destroyed).toBe(true);
});

test('reads and writes rows in the format of each dataset', async () => {
  const { run, written } = await setUp({
    'in/a.csv': '\ufeffid,note\r\n1,x\r\n',
    'in/b.csv': 'id,note\n2,\n',
  });
  await run(
    `for await (const { id, note } of input.readRows()) await output.writeRows([{ note, twice: BigInt(id) * 2n }])`,
  );
  expect(await written()).toEqual({ 'out/slice.txt': 'note,twice\r\nx,2\r\n\\N,4\r\n' });
});

test("writes values exactly, in the order and spelling of the output's structure", async () => {
  const structure = [
    { name: 'Day', format: 'dd.MM.yyyy' },
    { name: 'Big' },
    { name: 'Small' },
    { name: 'Flag' },
    { name: 'At' },
  ];
  const { run, written } = await setUp({}, {}, structure);
  await run(`await output.writeRows([
    { at: new Date(1500), flag: false, small: 1e-7, big: 2n ** 63n + 1n, day: data.window.start }])`);
  expect(await written()).toEqual({
    'out/slice.txt':
      'Day,Big,Small,Flag,At\r\n01.01.2020,9223372036854775809,0.0000001,False,1970-01-01 00:00:01.500\r\n',
  });
});

test('keeps every row of a write that spans many batches', async () => {
  const { run, written } = await setUp();
  await run(
    `await output.writeRows((function* () { for (let n = 0; n < 100_000; n++) yield { n, é: 'é' } })())`,
  );
  const lines = Array.from({ length: 100_000 }, (_, n) => `${n},é\r\n`);
  expect((await written())['out/slice.txt'] === `n,é\r\n${lines.join('')}`).toBe(true);
});

test('writes named files, and waits for writes that the code forgot to await', async () => {
  const { run, written } = await setUp();
  await run(`output.writeFile(['a', Buffer.from('b')], 'sub/one.txt'); output.writeFile('')`);
  expect(await written()).toEqual({ 'out/sub/one.txt': 'ab', 'out/slice.txt': '' });
});

test('an output without a fileName gets the same generated name every time', async () => {
  const { run, written } = await setUp({}, { fileName: undefined });
  await run(`await output.writeFile('first')`);
  await run(`await output.writeRows([{ n: 2 }])`);
  expect(Object.entries(await written())).toEqual([
    [expect.stringMatching(/^out\/Data\..+\.txt$/), 'n\r\n2\r\n'],
  ]);
});

test.each([
  [`await output.writeFile('new'); throw new Error('after writing')`, /^after writing$/],
  [`await output.writeFile('new'); process.exit(0)`, /process\.exit/],
  [`await output.writeFile('a'); await output.writeFile('b')`, /slice\.txt of Out has already been written/],
  [`await output.writeRows([{ a: 1 }]); await output.writeFile('b')`, /already been written/],
  [`await output.writeFile('a', '../in/a.txt')`, /not a path inside the store/],
  [`output.writeFile([1, 2])`, /writeFile takes text, bytes/],
  [`await output.writeRows({ a: 1 })`, /takes a list of rows/],
  [`await output.writeRows([[1, 2]])`, /Row 1 for Out is \[ 1, 2 \]/],
  [`await output.writeRows([{ a: 1 }, { b: 1 }])`, /Row 2 for Out has the keys b, but the first row has a/],
  [`await output.writeRows([{ a: 2 ** 53 }])`, /column a\. A number this large/],
  [`await output.writeRows([{ a: NaN }])`, /has NaN in the column a/],
  [`await output.writeRows([{ a: undefined }])`, /has undefined in the column a/],
  [`await output.writeRows([{ a: new Date('never') }])`, /has Invalid Date in the column a/],
  [
    `await output.writeRows([{ a: 1 }, { a: {} }]).catch(() => {})`,
    /writeRows on Out failed part of the way/,
  ],
  [`await input.readText()`, /has 2 files\. Call listFiles/],
  [`await input.readText({ path: 'in/latin.txt' })`, /in\/latin\.txt cannot be read as utf-8/],
  [`await input.readBytes({ path: 'out/slice.txt' })`, /not a file of this slice of In/],
  [`data.input('Other')`, /no input named Other\. .*: In\./],
  [`await input.listFiles(); await new Promise(() => {})`, /can never settle/],
])('%s fails, and leaves the output as it was', async (body, message) => {
  const { run, written } = await setUp({
    'in/a.txt': '',
    'in/latin.txt': Buffer.from('café', 'latin1'),
    'out/slice.txt': 'old',
  });
  await expect(run(body)).rejects.toThrow(message);
  expect(await written()).toEqual({ 'out/slice.txt': 'old' });
});

test.each([
  [`{ b: 1, z: 2 }`, /"z" of the rows written to Out is not in the structure/],
  [`{ b: 1 }`, /"a" of the structure of Out is not in each written row/],
])('the keys of %s must be those of the structure', async (row, message) => {
  const { run } = await setUp({}, {}, [{ name: 'a' }, { name: 'b' }]);
  await expect(run(`await output.writeRows([${row}])`)).rejects.toThrow(message);
});

test('two columns of one name are refused rather than merged', async () => {
  const { run } = await setUp({ 'in/a.csv': 'n,n\n1,2\n' });
  await expect(run('for await (const row of input.readRows());')).rejects.toThrow(/More than one column/);
});

test('a bad value for one file keeps the others from being written', async () => {
  const store = new FolderStore(tempDir());
  const outputs = ['A', 'B'].map((name) =>
    testDataset(name, store, { kind: 'files', folder: 'out', fileName: name }, [
      { name: 'n', type: 'Int32' },
    ]),
  );
  const code = `export async function run(_l, _d, _a, _logger, data) {
    await data.output('a').writeRows([{ n: 1 }]);
    await data.output('b').writeRows([{ n: 1.5 }]);
  }`;
  await expect(runCode(code, { outputs })).rejects.toThrow(/column n: "1.5" is not a whole number/);
  expect(await store.stat('out/A')).toBeUndefined();
});
