import { unescape } from 'node:querystring';
import {
  CONNECTOR_FILE,
  isConnector,
  isCredentialName,
  isJsonObject,
  MASK,
  type Binding,
  type Bundle,
  type Skill,
  type RemoteMcpBinding,
  type StdioServer,
  splitScheme,
} from '#shared/contracts';
import { readJson } from './reading/documents.js';
import { findFile, decodeText } from './reading/files.js';

const MAX_WARNINGS = 10;
/** A variable's name, a path or a switch, where a credential might have stood. */
const NO_CREDENTIAL =
  /^(((Bearer|Basic|Token) )?\$\{?\w+\}?|\{\{?\w+\}?\}|\.{0,2}\/[\w./-]{0,200}\.\w{2,4}|true|false|none)$/i;

/** Each pattern captures the text before a credential, then the credential. Bounded counts keep the search linear. */
const PATTERNS = [
  /(:\/\/[^\s/:@"']{0,200}:)(?!\d{1,5}[/?#"])((?:(?!:\/\/)[^\s"]){1,500})(?=@)/g,
  /(:\/\/)([\w-]{16,500})(?=@)/g,
  /(:\/\/hooks\.slack\.com\/services\/\w{1,20}\/\w{1,20}\/)(\w{16,500})/g,
  /(\b(?:Bearer|Basic) )([\w.~+/=-]{8,})/g,
  /(^|[^\w-])((?:sk-|[sr]k_(?:live|test)_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|eyJ)[\w.-]{16,})/g,
];
/** In a query, a connection string, an option, a header or JSON. */
const NAME_AND_SIGN = /(?<![\w.-])([\w.-]{1,100})"?(?:=|: ?)["']?/g;
const VALUE = /(?:(?:Bearer|Basic|Token) )?[^\s&;"']+/iy;
/** In an assignment that begins the text, `&` and `;` end the value only before another assignment. */
const FIRST_VALUE = /(?:(?:Bearer|Basic|Token) )?[^\s&;"']+(?:[&;](?![\w. -]{1,40}=)[^\s&;"']+){0,100}/iy;
const QUOTED_VALUES: Partial<Record<string, RegExp>> = {
  '"': /[^"\n]{1,2000}(?=")/y,
  "'": /[^'\n]{1,2000}(?=')/y,
};
/** Some hosted servers take a key as a part of their address. */
const URL_KEY = /(\/)((?=[a-z_=-]{0,200}\d)[\w=-]{32,500})(?=[/?]|$)/gi;
const DOCUMENT_URL = /(?<=\b(?:url|\w{1,20}Url)["']?: {0,4}["']?)https?:\/\/[^\s"']{1,2000}/g;
/** Only their addresses are searched, since a package's name, such as `tiktoken`, may look like a credential's. */
const PACKAGE_LIST =
  /(^|\/)((requirements|constraints)[\w.-]{0,100}\.txt|package(-lock)?\.json|pyproject\.toml)$/i;
const AFTER_SCHEME = /:\/\/[^\s"']{1,2000}/g;
const ASSIGNMENTS_FILE = /(^|\/)\.(env|npmrc)$/i;
const MASKED_NOTE = 'It is masked for readers, but stored unencrypted.';
const PUBLISHED_NOTE =
  'A published bundle is public once approved, and nothing in it is masked, so replace the credential.';

const isSearched = (path: string): boolean =>
  [/\.(json|ya?ml)$/i, ASSIGNMENTS_FILE, PACKAGE_LIST].some((kind) => kind.test(path));

/** Receives each credential and its location. If it gives text, that replaces the value in place of the mask. */
type Report = (value: string, where: string) => unknown;

const toReplacement = (given: unknown): string => (typeof given === 'string' ? given : MASK);

function matchAt(sticky: RegExp | undefined, text: string, start: number): string | undefined {
  if (!sticky) return undefined;
  sticky.lastIndex = start;
  return sticky.exec(text)?.[0];
}

function maskText(text: string, where: string, report: Report): string {
  const hide = (value: string): string => {
    if (NO_CREDENTIAL.test(value) || value.includes(MASK)) return value;
    return toReplacement(report(value, where));
  };
  const patterns = /^https?:\/\/\S*$/i.test(text) ? [...PATTERNS, URL_KEY] : PATTERNS;
  const masked = patterns.reduce(
    (rest, pattern) => rest.replace(pattern, (_, before: string, value: string) => before + hide(value)),
    text,
  );
  // A value may itself hold assignments, as `--url=https://host?key=...` does, so the search goes on inside it.
  let [clean, position] = ['', 0];
  for (const { index, 0: whole, 1: name = '' } of masked.matchAll(NAME_AND_SIGN)) {
    if (index < position || !isCredentialName(name)) continue;
    const start = index + whole.length;
    const isFirst = index === 0 || masked[index - 1] === '\n';
    const value =
      matchAt(QUOTED_VALUES[whole.slice(-1)], masked, start) ??
      matchAt(isFirst ? FIRST_VALUE : VALUE, masked, start);
    if (value)
      [clean, position] = [clean + masked.slice(position, start) + hide(value), start + value.length];
  }
  return clean + masked.slice(position);
}

/** `name` is the variable, field or option that the value is given to. */
function maskValue(value: unknown, name: string, where: string, report: Report): unknown {
  if (Array.isArray(value)) {
    const words = value.map((item: unknown) => (typeof item === 'string' ? item : ''));
    const optionBefore = (index: number): string => /^--?[\w-]+$/.exec(words[index - 1] ?? '')?.[0] ?? '';
    return value.map((item, index) =>
      maskValue(item, words[index]?.startsWith('--') ? '' : optionBefore(index), `${where}.${index}`, report),
    );
  }
  if (isJsonObject(value)) {
    const fields = Object.entries(value).map(([key, item]) => [
      key,
      maskValue(item, key, where ? `${where}.${key}` : key, report),
    ]);
    return Object.fromEntries(fields);
  }
  if (typeof value !== 'string' || !value) return value;
  if (!isCredentialName(name) || NO_CREDENTIAL.test(value) || value === MASK)
    return maskText(value, where, report);
  return toReplacement(report(value, where));
}

/** The credentials in a connector's address or command, as far as their form or name shows them. */
export function findCredentials(binding: Partial<Binding>): string[] {
  const { url, headers, command, args, env } = binding as Partial<
    StdioServer & Pick<RemoteMcpBinding, 'url' | 'headers'>
  >;
  const found: string[] = [];
  maskValue({ url, headers, command, args, env }, '', '', (value) => found.push(splitScheme(value).token));
  // A server that was given a password in a URL echoes it decoded.
  return [...new Set(found.flatMap((value) => [value, unescape(value)]))];
}

/** Text that names packages, with the credentials in their addresses masked. */
export function maskPackageAddresses(text: string, where = '', report: Report = () => undefined): string {
  return text.replace(AFTER_SCHEME, (address) => maskText(address, where, report));
}

function maskFileText(text: string, path: string, report: Report): string {
  if (ASSIGNMENTS_FILE.test(path)) return maskText(text, path, report);
  const clean = text.replace(DOCUMENT_URL, (url) => maskText(url, path, report));
  return PACKAGE_LIST.test(path) ? maskPackageAddresses(clean, path, report) : clean;
}

function maskFiles(files: Bundle, report: Report): Bundle {
  const settings = findFile(files, CONNECTOR_FILE);
  const masked = [...files].map(([path, content]): [string, Uint8Array] => {
    if (!isSearched(path)) return [path, content];
    const found: Parameters<Report>[] = [];
    const note: Report = (...finding) => found.push(finding);
    const text = decodeText(content);
    const clean =
      path === settings?.path
        ? JSON.stringify(
            maskValue(readJson(settings).value, '', '', (value, where) => note(value, `${path}, ${where}`)),
            null,
            2,
          )
        : maskFileText(text, path, note);
    for (const finding of found) report(...finding);
    return [path, found.length > 0 ? Buffer.from(clean) : content];
  });
  return new Map(masked);
}

/** A skill's files as readers may see them: those of a connector with their credentials masked. */
export function maskCredentials(skill: Pick<Skill, 'format'>, files: Bundle): Bundle {
  return isConnector(skill) ? maskConnectorFiles(files) : files;
}

/** `maskCredentials` for a connector, with the one argument that a thread's job takes. */
export function maskConnectorFiles(files: Bundle): Bundle {
  return maskFiles(files, () => undefined);
}

export function describeStoredCredential(where: string): string {
  const advice =
    PACKAGE_LIST.test(where) || /\.npmrc$/i.test(where)
      ? 'A package install gets no secrets, so use a token that can only read that package.'
      : 'Keep it in a secret instead, named in "auth" or "mcp.secrets".';
  return `${where} seems to hold a credential. ${MASKED_NOTE} ${advice}`;
}

/** A skill's warnings as they apply to its bundle in a registry. */
export function toPublicationWarnings(warnings: string[]): string[] {
  return warnings.map((warning) => warning.replace(MASKED_NOTE, PUBLISHED_NOTE));
}

/** The files that hold the mask where `maskCredentials` would put it. A description may mention it freely. */
export function listMaskedFiles(skill: Pick<Skill, 'format'>, files: Bundle): string[] {
  if (!isConnector(skill)) return [];
  const settings = findFile(files, CONNECTOR_FILE);
  return [...files].flatMap(([path, content]) => {
    if (!isSearched(path)) return [];
    const text = decodeText(content);
    if (!text.includes(MASK)) return [];
    if (path === settings?.path || ASSIGNMENTS_FILE.test(path)) return path;
    const addresses = text.match(PACKAGE_LIST.test(path) ? AFTER_SCHEME : DOCUMENT_URL);
    return addresses?.some((address) => address.includes(MASK)) ? path : [];
  });
}

export function credentialWarnings(skill: Skill, files: Bundle): string[] {
  if (!isConnector(skill)) return [];
  const places = new Set<string>();
  maskFiles(files, (_, where) => places.add(where));
  return [
    ...[...places].slice(0, MAX_WARNINGS).map(describeStoredCredential),
    ...listMaskedFiles(skill, files)
      .slice(0, MAX_WARNINGS)
      .map((path) => `${path} holds "${MASK}", so it may be a masked copy that lacks a credential.`),
  ];
}

/** A copy of a server's settings in which `replace` has replaced each credential. `where` is its dotted path. */
export function replaceCredentials<Settings>(
  settings: Settings,
  replace: (value: string, where: string) => string,
): Settings {
  return maskValue(settings, '', '', replace) as Settings;
}
