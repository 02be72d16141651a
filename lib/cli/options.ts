import { homedir } from 'node:os';
import path from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseDateTime, toIso } from '@/lib/expressions/calendar';

export interface ServerOptions {
  url?: string;
  data: string;
  json?: boolean;
}

export interface FactoryOptions extends ServerOptions {
  factory: string;
}

export interface WaitOptions {
  wait?: boolean;
  timeout?: number;
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  slicework ${line}`).join('\n')}`;
}

export function dataOption(): Option {
  return new Option('--data <dir>', 'the server’s data folder')
    .env('SLICEWORK_DATA')
    .default(path.join(homedir(), '.slicework'), '~/.slicework');
}

export function define(parent: Command, usage: string, description: string, ...samples: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .addHelpText('after', examples(...samples));
}

/** A command that talks to a server. */
export const remote: typeof define = (...definition) =>
  define(...definition)
    .optionsGroup('General:')
    .addOption(
      new Option('--url <url>', 'the server, if not the one using the data folder').env('SLICEWORK_URL'),
    )
    .addOption(dataOption())
    .option('--json', 'print JSON, for scripts')
    .optionsGroup('Options:');

/** A command that works on one factory of a server. */
export const onFactory: typeof define = (...definition) =>
  remote(...definition).addOption(
    new Option('-f, --factory <name>', 'the factory').env('SLICEWORK_FACTORY').makeOptionMandatory(),
  );

export function withWait(command: Command): Command {
  return command
    .option('--wait', 'show progress until the due slices end; exit 1 unless they are Ready')
    .option('--timeout <seconds>', 'give up waiting after this long', wholeNumber(1));
}

export function time(text: string): string {
  const value = parseDateTime(text);
  if (!value) throw new InvalidArgumentError('Write a time such as 2016-11-16 or 2016-11-16T05:00:00Z.');
  return toIso(value.time);
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Write a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}.`,
    );
  };
}

/** Like `choices`, without regard to case. */
export function oneOf(choices: readonly string[]): (text: string) => string {
  return (text) => {
    const choice = choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (!choice) throw new InvalidArgumentError(`Choose one of ${choices.join(', ')}.`);
    return choice;
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
