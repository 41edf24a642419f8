import { posix } from 'node:path';
import { parseUrl } from '#shared/contracts';
import type { Analyzers } from './assess.js';
import {
  high,
  isDisposable,
  medium,
  assessRead,
  assessRequest,
  assessWrite,
  type RiskFinding,
} from './findings.js';

export interface Invocation {
  program: string;
  args: string[];
  /** The programs, such as `sudo` and `xargs`, through which the program is run. */
  wrappers: string[];
}

interface CommandContext {
  folder: string;
  input?: string;
  inner: Analyzers;
}

export const INTERPRETERS = /^((ba|da|z)?sh|python[\d.]*|node|perl|ruby)$/;
const WRAPPERS = [
  'sudo',
  'doas',
  'env',
  'nohup',
  'nice',
  'timeout',
  'command',
  'exec',
  'xargs',
  'setsid',
  'stdbuf',
  'busybox',
];

/** Finds the program that really runs behind any wrappers and their options. */
export function unwrap(words: string[], wrappers: string[] = []): Invocation {
  const [first = '', ...args] = words;
  const program = /[$`]/.test(first) ? first : posix.basename(first);
  const start = args.findIndex(
    (arg, at) => !/^-|^\w+=|^[\d.]+[smh]?$|^\{\}$/.test(arg) && args[at - 1] !== '-u',
  );
  if (!WRAPPERS.includes(program) || start < 0) return { program, args, wrappers };
  return unwrap(args.slice(start), [...wrappers, program]);
}

const listOperands = (args: string[]): string[] => args.filter((arg) => !arg.startsWith('-'));
const hasFlag = (args: string[], letters: string, long: string): boolean =>
  args.some((arg) => arg.startsWith(`--${long}`) || new RegExp(`^-[a-zA-Z]*[${letters}]`).test(arg));

function assessRemoval({ args, wrappers }: Invocation, { folder }: CommandContext): RiskFinding[] {
  if (wrappers.includes('xargs')) return [high('Deletes whatever another command lists.')];
  const isRecursive = hasFlag(args, 'rR', 'recursive');
  return listOperands(args)
    .filter((path) => !isDisposable(path, folder))
    .map((path) => {
      if (isRecursive) return high(`Deletes ${path} and everything under it.`);
      return /[*?[$`]/.test(path) ? high(`Deletes every file matching ${path}.`) : medium(`Deletes ${path}.`);
    });
}

function find({ args }: Invocation, setting: CommandContext): RiskFinding[] {
  const exec = args.findIndex((arg) => /^-(exec|execdir|ok)$/.test(arg));
  const action = exec < 0 ? undefined : unwrap(args.slice(exec + 1));
  if (!args.includes('-delete') && action?.program !== 'rm')
    return action ? programFindings(action, setting) : [];
  const rest = args.filter((arg) => !/^-[HLP]$/.test(arg));
  const named = rest.slice(
    0,
    rest.findIndex((arg) => /^[-(!]/.test(arg)),
  );
  const name =
    args.includes('-o') || args.includes('!') || args.includes('-not')
      ? ''
      : args[args.indexOf('-name') + 1 || args.length];
  return (named.length > 0 ? named : ['.'])
    .filter((root) => !isDisposable(posix.join(root, name ?? ''), setting.folder))
    .map((root) => high(`Deletes the files it finds under ${root}.`));
}

function git({ args }: Invocation): RiskFinding[] {
  const has = (word: string): boolean => args.includes(word);
  if (has('push')) {
    const isForced =
      hasFlag(args, 'fd', 'force') ||
      has('--delete') ||
      has('--mirror') ||
      args.some((arg) => arg.startsWith('+'));
    return [
      isForced ? high('Overwrites or deletes history on a git remote.') : medium('Pushes to a git remote.'),
    ];
  }
  const discards = (has('reset') && has('--hard')) || (has('clean') && hasFlag(args, 'f', 'force'));
  return discards ? [high('Discards uncommitted work.')] : [];
}

function assessTransfer({ args }: Invocation): RiskFinding[] {
  const line = args.join(' ');
  const url = args.find((arg) => /^https?:/i.test(arg)) ?? listOperands(args).at(-1) ?? '';
  const uploadsFile =
    /(^| )(-T|--upload-file|--post-file)|(^| )(-d|--data[\w-]*|--json) ?@|=(?<=(-F|--form) ?[^ =]+=)[@<]/.test(
      line,
    );
  const method =
    /(?:^| )(?:-[a-zA-Z]*X|--request|--method)[ =]?(\w+)/.exec(line)?.[1] ??
    (/(^| )(-d|-F|--data|--json|--form|--post)/.test(line) ? 'POST' : 'GET');
  return [
    ...(uploadsFile ? [high(`Uploads a file to ${parseUrl(url)?.host ?? url}.`)] : []),
    ...assessRequest(method, url),
  ];
}

function assessInterpreter({ program, args }: Invocation, { input, inner }: CommandContext): RiskFinding[] {
  const flag = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  const source = flag < 0 ? input : args[flag + 1];
  if (source === undefined)
    return args.includes('-m') || listOperands(args).length === 0
      ? []
      : [medium('Runs a script, which is not inspected.')];
  if (program.startsWith('python')) return inner.python(source);
  return program.endsWith('sh')
    ? inner.shell(source)
    : [medium(`Runs ${program} code, which is not inspected.`)];
}

type Check = (invocation: Invocation, setting: CommandContext) => RiskFinding[];

const wipes: Check = ({ program, args }, { folder }) =>
  listOperands(args).some((path) => !/^\d/.test(path) && !isDisposable(path, folder))
    ? [high(`${program} destroys what files hold.`)]
    : [];
const writes: Check = ({ args }) => listOperands(args).flatMap(assessWrite);

const CHECKS: [RegExp, Check][] = [
  [/^(rm|unlink)$/, assessRemoval],
  [/^find$/, find],
  [/^git$/, git],
  [/^(curl|wget)$/, assessTransfer],
  [INTERPRETERS, assessInterpreter],
  [/^eval$/, ({ args }, { inner }) => inner.shell(args.join(' '))],
  [/^(shred|truncate)$/, wipes],
  [
    /^dd$/,
    (call, setting) =>
      wipes(
        { ...call, args: call.args.flatMap((arg) => /^of=(?!\/dev\/null)(.*)/.exec(arg)?.[1] ?? []) },
        setting,
      ),
  ],
  [/^(tee|cp|ln)$/, writes],
  [
    /^mv$/,
    (call, setting) =>
      call.args.at(-1) === '/dev/null' ? [high('Moves files into nothing.')] : writes(call, setting),
  ],
  [
    /^(chmod|chown)$/,
    ({ program, args }) =>
      hasFlag(args, 'R', 'recursive') ? [high(`Runs ${program} on a whole tree.`)] : [],
  ],
  [
    /^rsync$/,
    ({ args }) =>
      args.some((arg) => arg.startsWith('--del')) ? [high('Deletes files to mirror a folder.')] : [],
  ],
  [
    /^(mkfs(\.\w+)?|wipefs|fdisk|mount|reboot|shutdown|su|nsenter)$/,
    ({ program }) => [high(`${program} acts on the system itself.`)],
  ],
  [/^(nc|ncat|socat|ssh|scp)$/, ({ program }) => [medium(`${program} opens a raw connection.`)]],
  [/^(kill|pkill|killall)$/, () => [medium('Stops processes.')]],
  [
    /^(pip3?|npm|apt|apt-get)$/,
    ({ args }) =>
      args.includes('install') ? [medium('Installs packages, which run code of their own.')] : [],
  ],
  [
    /^(psql|mysql|sqlite3)$/,
    ({ args }) =>
      /\b(drop|truncate)\s|\bdelete\s+from/i.test(args.join(' '))
        ? [high('Drops or deletes data in a database.')]
        : [],
  ],
  [/[$`]/, () => [high('The program it runs is worked out at run time.')]],
];

export function programFindings(invocation: Invocation, setting: CommandContext): RiskFinding[] {
  const check = CHECKS.find(([name]) => name.test(invocation.program))?.[1];
  return [
    ...(invocation.wrappers.some((wrapper) => ['sudo', 'doas'].includes(wrapper))
      ? [high('Asks for root.')]
      : []),
    ...(check?.(invocation, setting) ?? []),
    ...listOperands(invocation.args).flatMap(assessRead),
  ];
}
