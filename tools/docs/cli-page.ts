import { Command } from 'commander';
import { shippedPath } from '#platform/config';
import { code, page, table } from './markdown.js';

/** The CLI's entry point parses as it loads, so its parser is replaced to get the program without running it. */
function loadProgram(): Promise<Command> {
  return new Promise((resolve, reject) => {
    Command.prototype.parseAsync = function (this: Command) {
      resolve(this);
      return Promise.resolve(this);
    };
    import(shippedPath('dist/apps/cli/src/main.js')).catch(reject);
  });
}

/** Help text is plain, so what Markdown would take for markup is escaped. */
const escape = (text: string): string => text.replace(/[*_<]/g, '\\$&');

const toSentence = (text: string): string =>
  `${escape(text.charAt(0).toUpperCase() + text.slice(1)).replace(/\.$/, '')}.`;

function describeInputs(command: Command): string[] {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments
      .filter(({ description }) => description)
      .map((argument) => [code(argument.name()), escape(help.argumentDescription(argument))]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => [
        code(option.flags) + (option.mandatory ? ' (required)' : ''),
        escape(help.optionDescription(option)),
      ]),
  ];
  return rows.length > 0 ? [table(['Argument or option', 'Meaning'], rows)] : [];
}

function describeCommand(command: Command): string[] {
  const summary = toSentence(command.description());
  const usage = command.createHelp().commandUsage(command).replace(' [options]', '');
  return [
    `**${code(usage)}**: ${summary}`,
    ...describeInputs(command),
    ...command.commands.flatMap(describeCommand),
  ];
}

export async function generateCliPage(): Promise<string> {
  const program = await loadProgram();
  return page([
    '# The command line',
    "```sh\nskillyard call calculate expression='6 * 7'\nskillyard key list --json\nskillyard key create --help\n```",
    'The command talks to the local install, unless you [log in](people.md#signing-in) or set `SKILLYARD_URL` and `SKILLYARD_KEY`. With `--json`, a command prints JSON for programs to read. In a clone, write `npx skillyard`, or [install the command](operating.md#installing-the-command-and-the-sdk).',
    program.commands.map((command) => `[${code(command.name())}](#${command.name()})`).join(', '),
    ...program.commands.flatMap((command) => [`## ${command.name()}`, ...describeCommand(command)]),
  ]);
}
