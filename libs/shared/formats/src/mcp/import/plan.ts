import { unescape } from 'node:querystring';
import anyAscii from 'any-ascii';
import {
  CONNECTOR_FILE,
  connectorSettingsSchema,
  isTooShortForCredential,
  parseHeaderLines,
  normalizeToolName,
  parseUrl,
  unknownNameWarning,
  withBoundedErrors,
  type ConnectorSettings,
  type ImportPlan,
  type ImportRequest,
  type JsonObject,
} from '#shared/contracts';
import { describeStoredCredential, maskPackageAddresses } from '../../credential-detection.js';
import { listServers, readEntry, UnimportableError, type Entry } from './client-file.js';
import { describeSecret, findKnownHosts, SecretCollector, type ImportedSecret } from './imported-secrets.js';
import { programName, readBridge, readLaunch, unwrap, type Launch } from './server-command.js';
import { Variables } from './variables.js';

const MAX_UNUSED_NAMES = 20;
/** In lower case. An entry's transport is found out at install. */
const COMMON_FIELDS = ['skillyard', 'type', 'transport', 'transporttype', 'disabled', 'enabled'];
const REMOTE_FIELDS = ['url', 'serverurl', 'httpurl', 'headers'];
const COMMAND_FIELDS = ['command', 'args', 'env'];
/** Clients' lists of the tools to leave out. */
const EXCLUDING_FIELDS = ['disabledtools', 'excludetools'];

const LOCAL_PATH =
  /(?:^|=|^file:\/\/|^sqlite:\/\/\/?)((?:~|[a-z]:[\\/]|\\\\|\.\.?[\\/]|\/(?:Users|home|root|mnt|media|Volumes|opt|srv|var|private|etc|usr|path)\b).*)/i;
/** They describe the user's machine, and a sandbox sets its own. */
const MACHINE_VARIABLES =
  /^(PATH|PATHEXT|NODE_PATH|HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|PROGRAMFILES|TE?MP|TMPDIR)$/i;
const DATABASE_PORTS = new Map([
  ['postgres:', 5432],
  ['postgresql:', 5432],
  ['mysql:', 3306],
  ['redis:', 6379],
  ['rediss:', 6379],
  ['mongodb:', 27017],
]);

/** What importing one server will store. With `error`, nothing. */
export interface ServerPlan {
  name: string;
  notes: string[];
  error?: string;
  files: Record<string, string>;
  secrets: ImportedSecret[];
}

export interface FullImportPlan extends Omit<ImportPlan, 'items'> {
  items: ServerPlan[];
}

type ConvertedServer = Pick<ServerPlan, 'notes' | 'secrets'> & {
  settings: Partial<ConnectorSettings>;
  files?: ServerPlan['files'];
  ignoredTools?: string[];
  /** The names of the options and fields that are left out. */
  unused?: string[];
};

const toConnectorName = (given: string): string =>
  anyAscii(given)
    .replaceAll(/[^\w-]+/g, '-')
    .replace(/^[_-]+/, '')
    .slice(0, 64)
    .replace(/(?<!-)-+$/, '') || 'server';

function convertRemote(
  name: string,
  address: string,
  given: Record<string, string>,
  known?: Set<string>,
): ConvertedServer {
  const url = parseUrl(address);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UnimportableError('Its "url" is not an http:// or https:// address.');
  const basic =
    (url.username || url.password) &&
    Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  url.username = url.password = '';
  const collector = new SecretCollector(name, () => [url.host], known);
  const clean = collector.take({
    url: url.href,
    headers: { ...(basic && { Authorization: `Basic ${basic}` }), ...given },
  });
  return {
    settings: {
      mcp: { url: clean.url },
      headers: Object.keys(clean.headers).length > 0 ? clean.headers : undefined,
    },
    secrets: collector.secrets,
    notes: [`Connects to ${url.origin}.`, ...collector.secrets.map((secret) => describeSecret(secret, true))],
  };
}

function findDatabases(texts: string[]): string[] {
  const addresses = texts.flatMap((text) => {
    const url = parseUrl(text.replace(/^--[\w-]+=/, ''));
    const usual = url && DATABASE_PORTS.get(url.protocol);
    return usual && url.hostname ? `${url.hostname.toLowerCase()}:${url.port || usual}` : [];
  });
  return [...new Set(addresses)];
}

/** A package's name is stored in the open and sent to the registry. A repository's address may need its token. */
function assertNoCredential({ command, packages }: Launch, credentials = new Set<string>()): void {
  const names = [command, ...packages.filter((spec) => !spec.startsWith('git+'))].join(' ');
  if ([...credentials].some((value) => !isTooShortForCredential(value) && names.includes(value))) {
    throw new UnimportableError(
      "A credential or an input stands where the package is named. Write the package's name, and then the server's options.",
    );
  }
}

function convertLocal(name: string, launch: Launch, entry: Entry): ConvertedServer {
  assertNoCredential(launch, entry.keptOutside);
  const { hosts = {}, workspace = 'private', tcp: wanted = [] } = entry.skillyard;
  const env = Object.fromEntries(
    Object.entries(entry.env).filter(([variable]) => !MACHINE_VARIABLES.test(variable)),
  );
  const texts = [...launch.args, ...Object.values(env)];
  const unusedHosts = new Set(Object.keys(hosts));
  const collector = new SecretCollector(
    name,
    (label) => {
      unusedHosts.delete(label);
      return (Object.hasOwn(hosts, label) ? hosts[label] : undefined) ?? findKnownHosts(label, texts);
    },
    entry.keptOutside,
  );
  const clean = collector.take({ args: launch.args, env });
  const [path] = [...clean.args, ...Object.values(clean.env)].flatMap(
    (text) => LOCAL_PATH.exec(text)?.[1] ?? [],
  );
  if (path) {
    throw new UnimportableError(
      `It names ${path}, which is only on your machine. Write a path under /data instead, the server's lasting folder. With "skillyard": {"workspace": "shared"} in its entry, that is the workspace that "skillyard file put" fills.`,
    );
  }
  const tcp = [...new Set([...findDatabases(texts), ...wanted])];
  return {
    settings: {
      workspace,
      tcp: tcp.length > 0 ? tcp : undefined,
      mcp: { command: launch.command, args: clean.args, env: { ...launch.env, ...clean.env }, secrets: {} },
    },
    files: launch.files,
    unused: [...launch.unusedOptions, ...[...unusedHosts].map((label) => `skillyard.hosts.${label}`)],
    secrets: collector.secrets,
    notes: [
      `Installs ${launch.packages.map((spec) => maskPackageAddresses(spec)).join(', ')}, pins the version that it gets, and runs it in a sandbox with ${workspace === 'private' ? 'a folder of its own' : "the user's workspace"} at /data.`,
      ...Object.entries(launch.files)
        .filter(([, text]) => maskPackageAddresses(text) !== text)
        .map(([file]) => describeStoredCredential(file)),
      ...tcp.map((address) => `It may open ${address}. The operator must allow a private address.`),
      ...collector.secrets.map((secret) => describeSecret(secret, false)),
    ],
  };
}

/** `written` is the entry before its placeholders were filled in. */
function convert(name: string, entry: Entry, written: Entry): ConvertedServer {
  // A remote server's credentials go to its own host.
  const unused = entry.skillyard.hosts ? ['skillyard.hosts'] : [];
  if (entry.url) return { ...convertRemote(name, entry.url, entry.headers, entry.keptOutside), unused };
  if (!entry.command) throw new UnimportableError('It has neither a "command" nor a "url".');
  if (entry.envfile)
    throw new UnimportableError(
      'Its "envFile" is only on your machine. Name the variables under "env" instead.',
    );
  const { argv, env } = unwrap(entry.command, entry.args);
  const launch = readLaunch(argv);
  const bridge = readBridge(launch);
  if (!bridge) return convertLocal(name, launch, { ...entry, env: { ...entry.env, ...env } });
  const words = new Set([written.command, ...written.args].join(' ').split(/\W+/));
  const unusedVariables = [
    ...Object.keys(entry.env).filter((variable) => !words.has(variable)),
    ...Object.keys(env),
  ];
  // Line by line, since mcp-remote keeps only the last value of a repeated header.
  const headers = bridge.headers.flatMap((line) => Object.entries(parseHeaderLines([line])));
  return {
    ...convertRemote(name, bridge.url, Object.fromEntries(headers), entry.keptOutside),
    ignoredTools: bridge.ignoredTools,
    unused: [...bridge.unusedOptions, ...unusedVariables.map((variable) => `env.${variable}`), ...unused],
  };
}

const isEmpty = (value: unknown): boolean =>
  !value || (typeof value === 'object' && Object.keys(value).length === 0);

/** The tools that the entry leaves out, and notes on those and on the parts of it that are not used. */
function readRemainder(
  given: JsonObject,
  { url, skillyard }: Entry,
  { ignoredTools = [], unused = [] }: ConvertedServer,
): { exclude: string[]; notes: string[] } {
  const used = [...COMMON_FIELDS, ...(url ? REMOTE_FIELDS : COMMAND_FIELDS)];
  const fields = Object.entries(given).filter(([field, value]) => !used.includes(field) && !isEmpty(value));
  const names = new Set(unused);
  let exclude = skillyard.exclude ?? [];
  for (const [field, value] of [...fields, ['--ignore-tool', ignoredTools] as const]) {
    const isExcluding = value === ignoredTools || EXCLUDING_FIELDS.includes(field);
    const wider =
      isExcluding &&
      withBoundedErrors(connectorSettingsSchema.shape.exclude).safeParse([exclude, value].flat()).data;
    if (wider) exclude = wider;
    else names.add(field);
  }
  const shown = [...names].slice(0, MAX_UNUSED_NAMES).map((name) => name.slice(0, 100));
  return {
    exclude,
    notes: [
      ...(exclude.length > 0 ? [`It leaves out the tools ${exclude.join(', ')}.`] : []),
      ...(names.size > 0
        ? [
            `These are not imported, and have no effect: ${shown.join(', ')}${names.size > shown.length ? ' and more' : ''}.`,
          ]
        : []),
    ],
  };
}

function planServer(name: string, given: JsonObject, variables: Variables): ServerPlan {
  try {
    const written = readEntry(given);
    const entry = variables.fillEntry(written);
    const converted = convert(name, entry, written);
    const { settings, files, secrets } = converted;
    const { exclude, notes } = readRemainder(given, entry, converted);
    const { hosts, ...extras } = { ...entry.skillyard, ...(exclude.length > 0 && { exclude }) };
    const declared =
      secrets.length > 0
        ? Object.fromEntries(secrets.map((secret) => [secret.name, secret.hosts]))
        : undefined;
    const json = JSON.stringify({ name, ...extras, ...settings, secrets: declared }, null, 2);
    return {
      name,
      notes: [...converted.notes, ...notes],
      secrets,
      files: { ...files, [CONNECTOR_FILE]: `${json}\n` },
    };
  } catch (error) {
    if (!(error instanceof UnimportableError)) throw error;
    return { name, notes: [], error: error.message, files: {}, secrets: [] };
  }
}

function findReasonToSkip({ disabled, enabled, command, args }: JsonObject): string | undefined {
  if (disabled === true || enabled === false) return 'It is disabled.';
  const words = [command, args].flat().flatMap((word) => (typeof word === 'string' ? programName(word) : []));
  return words.includes('mcp') && words.some((word) => /^skillyard(\.js)?$/.test(word))
    ? 'It is Skillyard itself.'
    : undefined;
}

/** Turns an MCP client's file into connectors and secrets. It reaches nothing, and changes nothing. */
export function planImport({ config, variables: values, only }: ImportRequest): FullImportPlan {
  const variables = new Variables(values);
  const plan: Pick<FullImportPlan, 'items' | 'skipped'> = { items: [], skipped: [] };
  const taken = new Set<string>();
  const servers = listServers(config).map(([given, entry]) => [toConnectorName(given), entry] as const);
  const names = servers.map(([name]) => name);
  for (const name of new Set(only).difference(new Set(names)))
    plan.skipped.push({ name, reason: unknownNameWarning('only', name, 'server', names) });
  for (const [name, entry] of servers) {
    if (only && !only.includes(name)) continue;
    const reason =
      findReasonToSkip(entry) ??
      (taken.has(normalizeToolName(name)) ? 'An earlier server has the same name.' : undefined);
    if (reason) plan.skipped.push({ name, reason });
    else plan.items.push(planServer(name, entry, variables));
    if (!reason) taken.add(normalizeToolName(name));
  }
  return { ...plan, variables: [...variables.used], missingVariables: [...variables.missing] };
}
