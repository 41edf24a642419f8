import { UnimportableError } from './client-file.js';
import { formatManifest } from './pins.js';

/** A server's command line as a package to install and a command that needs no network. */
export interface Launch {
  command: string;
  args: string[];
  /** The packages as the entry names them. */
  packages: string[];
  files: Record<string, string>;
  env?: Record<string, string>;
  /** The names of the launcher's options that are left out. */
  unusedOptions: string[];
}

const NPM_SPEC = /^((?:@[\w.-]+\/)?[\w.-]+)(?:@([\w.^~*<>=+-]+))?$/;
const PYTHON_SPEC = /^([\w.-]+(?:\[[\w,.-]+\])?)(?:@(latest)|(?:@|==)([\w.!+*-]+)|([<>~!]=?[\w.,<>=!*-]+))?$/;
const NPX = [['npx'], ['bunx'], ['pnpx'], ['pnpm', 'dlx'], ['yarn', 'dlx'], ['npm', 'exec']];
const UVX = [['uvx'], ['uv', 'tool', 'run'], ['pipx', 'run']];
/** They only keep a launcher from asking or printing. */
const QUIET_OPTIONS = ['-y', '--yes', '-q', '--quiet', '--silent'];
/** The launchers' options that are left out and take a value, which must not be read as the package. */
const NPX_VALUED =
  '--cache --loglevel --userconfig --prefix --node-options --before --shell --script-shell --cafile --proxy --https-proxy';
const UVX_VALUED = `--python -p --python-platform --with-requirements --constraints -c
  --build-constraints -b --overrides --env-file --torch-backend --index-strategy --keyring-provider --upgrade-package -P
  --resolution --prerelease --fork-strategy --exclude-newer --reinstall-package --refresh-package --link-mode
  --config-setting -C --no-build-package --no-binary-package --no-build-isolation-package --cache-dir --color
  --allow-insecure-host --config-file`;
const OWN_FOLDER =
  'Put its code in a folder with a connector.json, and install that with "skillyard skill add FOLDER".';

export const programName = (command: string): string =>
  (command.split(/[\\/]/).at(-1) ?? '').toLowerCase().replace(/\.(cmd|exe|bat)$/, '');

/** Quotes count around a word, or around the value of `NAME=` or `--option=`. */
const splitWords = (line: string): string[] =>
  (line.match(/(?<![\w-])[\w-]+=(?:"[^"]*"|'[^']*')(?!\S)|"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) =>
    word.replace(/^([\w-]+=)?(?:"([^"]*)"|'([^']*)')$/, '$1$2$3'),
  );

/** The command line without `cmd /c` and `env NAME=VALUE`, and the variables that the latter sets. */
export function unwrap(command: string, args: string[]): { argv: string[]; env: Record<string, string> } {
  // Cursor takes a whole command line as the command. A path may hold spaces too.
  let argv = [...(/^[^\s\\/]+\s/.test(command) ? splitWords(command) : [command]), ...args];
  if (programName(argv[0] ?? '') === 'cmd') {
    const rest = argv.slice(argv.findIndex((word) => /^\/[ck]$/i.test(word)) + 1);
    argv = rest.length === 1 ? splitWords(rest.join()) : rest;
  }
  if (programName(argv[0] ?? '') !== 'env') return { argv, env: {} };
  const end = argv.findIndex((word, index) => index > 0 && !/^\w+=/.test(word));
  const pairs = argv.slice(1, end).map((pair) => pair.split(/=(.*)/s, 2) as [string, string]);
  return { argv: argv.slice(end), env: Object.fromEntries(pairs) };
}

/** The words after a launcher's name, if the command line starts with one of these. */
function findLauncherArguments(
  launchers: string[][],
  [command = '', ...args]: string[],
): string[] | undefined {
  const words = [programName(command), ...args];
  const found = launchers.find((launcher) => launcher.every((word, index) => words[index] === word));
  return found && words.slice(found.length);
}

/** A launcher's own options, which end at the first other word. `valued` are those that take a value. */
function splitOptions(
  words: string[],
  valued: string[],
): { given: (...names: string[]) => string[]; others: (...used: string[]) => string[]; rest: string[] } {
  const options: [string, string][] = [];
  const rest = [...words];
  while (rest[0]?.startsWith('-')) {
    const [name = '', value] = (rest.shift() ?? '').split(/=(.*)/s, 2);
    if (name === '--') break;
    options.push([name, valued.includes(name) ? (value ?? rest.shift() ?? '') : '']);
  }
  return {
    given: (...names) => options.filter(([name]) => names.includes(name)).map(([, value]) => value),
    others: (...used) =>
      options.map(([name]) => name).filter((name) => ![...used, ...QUIET_OPTIONS].includes(name)),
    rest,
  };
}

function refuseSpec(spec: string): never {
  throw new UnimportableError(
    spec ? `It runs a package that is not from a registry. ${OWN_FOLDER}` : 'Its command names no package.',
  );
}

function assertDefaultIndex(indexes: string[]): void {
  if (indexes.length > 0)
    throw new UnimportableError(
      'It names a package index. Only the operator can set one, for all connectors.',
    );
}

function readNpx(words: string[]): Launch {
  const { given, others, rest } = splitOptions(words, [
    '-p',
    '--package',
    '--registry',
    ...splitWords(NPX_VALUED),
  ]);
  assertDefaultIndex(given('--registry'));
  const [first = '', ...args] = rest;
  const named = given('-p', '--package');
  const packages = named.length > 0 ? named : [first];
  const dependencies = packages.map((spec) => {
    const [, name, version = 'latest'] = NPM_SPEC.exec(spec) ?? refuseSpec(spec);
    return [String(name), version] as const;
  });
  return {
    command: 'npx',
    args: ['--offline', named.length > 0 ? first : String(dependencies[0]?.[0]), ...args],
    packages,
    files: {
      'package.json': formatManifest({ private: true, dependencies: Object.fromEntries(dependencies) }),
    },
    // With its default cache, npm would leave a log in the server's home at each start.
    env: { NPM_CONFIG_CACHE: '/tmp/npm' },
    unusedOptions: others('-p', '--package'),
  };
}

function toRequirement(spec: string): string {
  if (/^git\+https:\/\/[\w./@#=+-]+$/.test(spec)) return spec;
  const [, name, , version, range = ''] = PYTHON_SPEC.exec(spec) ?? refuseSpec(spec);
  return `${name}${version ? `==${version}` : range}`;
}

function readUvx(words: string[]): Launch {
  const indexOptions = ['--index', '--index-url', '-i', '--default-index', '--extra-index-url'];
  const packageOptions = ['--from', '--spec', '--with', '-w'];
  const { given, others, rest } = splitOptions(words, [
    ...packageOptions,
    ...indexOptions,
    ...splitWords(UVX_VALUED),
  ]);
  assertDefaultIndex(given(...indexOptions));
  const [first = '', ...args] = rest;
  const packages = [given('--from', '--spec')[0] ?? first, ...given('--with', '-w')];
  return {
    command: /^[\w.-]+/.exec(first)?.[0] ?? refuseSpec(first),
    args,
    packages,
    files: { 'requirements.txt': `${packages.map(toRequirement).join('\n')}\n` },
    unusedOptions: others(...packageOptions),
  };
}

export function readLaunch(argv: string[]): Launch {
  const [npx, uvx] = [findLauncherArguments(NPX, argv), findLauncherArguments(UVX, argv)];
  if (npx) return readNpx(npx);
  if (uvx) return readUvx(uvx);
  const program = programName(argv[0] ?? '');
  if (program === 'docker' || program === 'podman') {
    throw new UnimportableError(
      'It runs a container, which a sandbox cannot. Use the npx or uvx form of the server, or run the container yourself with an HTTP port and give its "url".',
    );
  }
  throw new UnimportableError(
    `It runs ${program} with code that is only on your machine. Use the npx or uvx form of the server if it has one. Otherwise: ${OWN_FOLDER}`,
  );
}

/** The settings of a command line that only bridges to a remote server. */
export function readBridge({
  command,
  args: [, name, ...args],
}: Launch): { url: string; headers: string[]; ignoredTools: string[]; unusedOptions: string[] } | undefined {
  const url = args.find((word) => /^https?:\/\//i.test(word));
  if (command !== 'npx' || name !== 'mcp-remote' || !url) return undefined;
  const valuesOf = (option: string): string[] => args.filter((_, index) => args[index - 1] === option);
  return {
    url,
    headers: valuesOf('--header'),
    ignoredTools: valuesOf('--ignore-tool'),
    unusedOptions: args
      .filter((word) => !['--header', '--ignore-tool', ...QUIET_OPTIONS].includes(word))
      .flatMap((word) => /^--[a-z][a-z-]*(?==|$)/.exec(word) ?? []),
  };
}
