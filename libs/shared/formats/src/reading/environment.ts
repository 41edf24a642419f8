import type { DeclaredSecret } from '#shared/contracts';
import { decodeText, type File } from './files.js';

/** Leaves room for the secrets that a skill declares. */
const MAX_INFERRED = 50;

const NAME = String.raw`(?<name>[A-Za-z_]\w{0,127})`;
const SHELL_NAME = String.raw`[A-Z][A-Z\d_]{1,127}\b`;
/** Matches any default except an empty value or another variable. */
const FALLBACK = String.raw`(?<fallback>(?!["']["']|None|null|undefined|os\.|process\.|\$)[^\s)}])`;

const PYTHON_READ = new RegExp(
  String.raw`(?:environ\[|environ\.get\(|getenv\(|fallback_env ?= ?|get_api_key\(\w{1,80}, ?)\s{0,80}["']${NAME}["'](?!\] ?=[^=])(?:(?:,\s{0,80}|\) or )${FALLBACK})?`,
  'g',
);
const JAVASCRIPT_READ = new RegExp(
  String.raw`process\.env(?:\.|\[["'])${NAME}\b(?:["']\])?(?:\s{0,80}(?:\|\||\?\?)\s{0,80}${FALLBACK})?`,
  'g',
);
const DESTRUCTURING = /\{([^{}]{1,500})\} ?= ?process\.env\b(?![.[])/g;
const SHELL_MENTION = new RegExp(
  [
    String.raw`^[ \t]{0,80}#.*`,
    String.raw`\$\{?(?<name>${SHELL_NAME})(?::?[-=]${FALLBACK})?`,
    String.raw`(?:^|[;)]|\bthen |\bdo )[ \t]{0,80}(?:(?:export|local|readonly|declare)(?: -\w)? )?(?<set>${SHELL_NAME})=(?!"?\$\{?\k<set>\b)`,
    String.raw`\b(?:for|read(?: -\w{1,9})?) (?<filled>${SHELL_NAME})`,
  ].join('|'),
  'gm',
);

/** What a sandbox, a shell or FERAL's own conventions provide. */
const PROVIDED =
  /^(HOME|PATH|(OLD)?PWD|USER|LANG|TMPDIR|TZ|SHELL|TERM|HOSTNAME|IFS|RANDOM|SECONDS|LINENO|OPT(ARG|IND)|E?UID|PPID|OSTYPE|REPLY|PIPESTATUS|FUNCNAME|SKILL_DIR|SSL_CERT_FILE|\w+_CA_BUNDLE|(HTTPS?|NO|ALL)_PROXY|(LC_|XDG_|BASH|PYTHON|NODE_|FERAL_KEY_)\w*)$/i;

/** By its name, a variable such as `JIRA_URL` or `MAX_TOKENS` holds no credential. */
export const isNonSecretVariableName = (name: string): boolean =>
  name === name.toUpperCase() && !/(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(?![A-Z])/.test(name);

interface Mention {
  name?: string;
  fallback?: string;
  /** Shell variables that the script gives a value itself, by `=` or by `for` and `read`. */
  set?: string;
  filled?: string;
}

const findMentions = (text: string, pattern: RegExp): Mention[] =>
  Array.from(text.matchAll(pattern), ({ groups }) => groups ?? {});

/** A variable comes from the environment if the script reads it before it sets it. */
function findShellReads(text: string): Mention[] {
  const byVariable = Map.groupBy(
    findMentions(text, SHELL_MENTION),
    ({ name, set, filled }) => name ?? set ?? filled,
  );
  return [...byVariable.values()].flatMap(([first]) => first ?? []);
}

function findVariableReads({ path, content }: File): Mention[] {
  const text = decodeText(content);
  if (/\.(ba)?sh$/i.test(path) || /^#!.{0,80}\b(ba)?sh\b/.test(text)) return findShellReads(text);
  const destructured = [...text.matchAll(DESTRUCTURING)].flatMap(([, list = '']) =>
    findMentions(list, /(?:^|,)\s*(?<name>\w{1,128})(?<fallback> ?=)?/g),
  );
  return [...findMentions(text, PYTHON_READ), ...findMentions(text, JAVASCRIPT_READ), ...destructured];
}

/** For formats with nowhere to declare credentials and settings: the variables that their code reads by name. */
export function secretsReadBy(files: File[], hosts: string[]): DeclaredSecret[] {
  return [...Map.groupBy(files.flatMap(findVariableReads), ({ name = '' }) => name)]
    .filter(([name]) => name && !PROVIDED.test(name))
    .map(([name, reads]) => ({
      name,
      hosts,
      optional: true,
      hasDefault: reads.every(({ fallback }) => fallback) || undefined,
    }))
    .sort((a, b) => Number(isNonSecretVariableName(a.name)) - Number(isNonSecretVariableName(b.name)))
    .slice(0, MAX_INFERRED);
}

const SERVICE_SETTING = /_(URL|HOST|DOMAIN|EMAIL|USERNAME)$/;

/** The credentials and service settings that instructions write as `$NAME`. Other variables there are examples. */
export function findVariablesInText(text: string): string[] {
  const names = new Set(text.match(new RegExp(String.raw`(?<=\$\{?)${SHELL_NAME}`, 'g')));
  return [...names]
    .filter((name) => !PROVIDED.test(name) && (!isNonSecretVariableName(name) || SERVICE_SETTING.test(name)))
    .slice(0, MAX_INFERRED / 2);
}
