import { mkdir, realpath } from 'node:fs/promises';
import path from 'node:path';
import type { Dataset } from '@/lib/activity-api';
import { openCompute } from '@/lib/computes/registry';
import { toStorePath } from '@/lib/connectors/files/store-path';
import type { JsonObject } from '@/lib/definitions/json';
import { UserError } from '@/lib/errors';
import type { ActivityContext } from '../activity';
import { compile } from './compile';
import { findModule } from './find-module';
import { applySpool, outputTarget } from './outputs';
import { downloadPackage, extractPackage } from './package';
import type { Job } from './protocol';
import { runChild } from './run-child';
import { type CustomProperties, NEEDS_COMPUTE } from './schema';

type Context = ActivityContext<CustomProperties>;

export async function runCustomActivity(context: Context): Promise<JsonObject> {
  const { properties, log, signal } = context;
  if (!context.compute) throw new UserError(NEEDS_COMPUTE);
  const compute = openCompute(context.compute);

  // Stack traces show real paths, which must match this one to be shortened.
  const scratch = await realpath(await context.scratchDir());
  const zip = path.join(scratch, 'package.zip');
  const directory = path.join(scratch, 'package');
  const spoolFolder = path.join(scratch, 'spool');
  await mkdir(spoolFolder);

  const name = toStorePath(properties.packageFile);
  const store = context.linkedService(properties.packageLinkedService);
  const bytes = await downloadPackage(store, zip, { name, signal });
  const files = await extractPackage(zip, directory, { name, signal });
  log.system(`Fetched ${name} from ${store.name}: ${bytes} bytes, ${files.length} file(s).`);

  const module = findModule(files, properties.assemblyName, name);
  const job: Job = {
    ...describeActivity(context, context.compute.name),
    modulePath: await compile(directory, module),
    window: { start: context.window.start, end: context.window.end },
    outputs: context.outputs.map((output) => outputTarget(output, context.stableKey)),
    spoolFolder,
  };
  log.system(`Running ${properties.entryPoint} of ${module} on ${context.compute.name}.`);
  const { result, spool } = await runChild(compute, job, directory, context);

  await applySpool(spool, context);
  return result;
}

/** The arguments that Data Factory gives a .NET activity. */
function describeActivity(
  { activityName, properties, inputs, outputs }: Context,
  linkedServiceName: string,
): Pick<Job, 'linkedServices' | 'datasets' | 'activity'> {
  const datasets = distinct([...inputs, ...outputs]);
  const { assemblyName, entryPoint, packageLinkedService, packageFile, extendedProperties = {} } = properties;
  return {
    linkedServices: distinct(datasets.map((dataset) => dataset.linkedService)).map(
      ({ name, type, typeProperties, sandboxed }) => ({
        name,
        properties: { type, typeProperties },
        sandboxed,
      }),
    ),
    datasets: datasets.map(({ name, properties, linkedService }) => ({
      name,
      // References ignore case, but the code will compare them with ===.
      properties: { ...properties, linkedServiceName: linkedService.name } as Dataset['properties'],
    })),
    activity: {
      name: activityName,
      type: 'DotNetActivity',
      linkedServiceName,
      inputs: distinct(inputs).map(({ name }) => ({ name })),
      outputs: outputs.map(({ name }) => ({ name })),
      typeProperties: { assemblyName, entryPoint, packageLinkedService, packageFile, extendedProperties },
    },
  };
}

function distinct<T extends { name: string }>(items: T[]): T[] {
  return [...new Map(items.map((item) => [item.name, item])).values()];
}
