import type { CustomActivity } from 'slicework/activity';

/** Writes a line for each input file, saying how often the search term appears in it as a whole word. */
export const countWords: CustomActivity = async (_linkedServices, _datasets, activity, logger, data) => {
  const { extendedProperties } = activity.typeProperties;
  for (const [key, value] of Object.entries(extendedProperties)) {
    logger.write('Extended property {0} is {1}', key, value);
  }
  const term = extendedProperties.SearchTerm ?? 'Microsoft';

  const input = data.input();
  let report = '';
  let total = 0;
  for (const file of await input.listFiles()) {
    const words = (await input.readText(file)).toLowerCase().split(/[^\p{L}\p{N}]+/u);
    const count = words.filter((word) => word === term.toLowerCase()).length;
    const line = `${count} occurrence(s) of "${term}" in ${file.path}`;
    logger.write(line);
    report += `${line}\n`;
    total += count;
  }

  await data.output().writeFile(report);
  return { occurrences: total };
};
