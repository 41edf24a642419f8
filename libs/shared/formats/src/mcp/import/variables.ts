import { isCredentialName, limitTotalChars, mapValues, MIB } from '#shared/contracts';
import { UnimportableError, type Entry } from './client-file.js';
import { unwrap } from './server-command.js';

/** `${NAME}` and `${NAME:-default}` in Claude Code, `${env:NAME}` in Cursor and VS Code, `${input:NAME}` in VS Code. */
const PLACEHOLDER = /\$\{(?:(?:env|input):)?([\w./-]{1,100}?)(?::-([^}]{0,2000}))?\}/g;
const LOCAL_FOLDERS =
  /^(workspaceFolder\w*|workspaceRoot|userHome|HOME|USERPROFILE|APPDATA|PWD|CLAUDE_\w+_(DIR|ROOT))$/;

const MAX_FILLED_MIB = 4;

const listNames = (texts: string[]): string[] =>
  texts.flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name]) => String(name)));

/** The placeholders whose values stand in a header, and those that stand in a header or an address. */
function findSentNames(
  { command = '', args, env, headers }: Entry,
  url = '',
): Record<'inHeaders' | 'sent', Set<string>> {
  const { argv } = unwrap(command, args);
  const inHeaders = listNames([
    ...Object.values(headers),
    ...argv.filter((_, index) => argv[index - 1] === '--header'),
  ]);
  const addresses = [...argv, ...Object.values(env)].filter((text) => /^https?:\/\//i.test(text));
  const direct = new Set([...inHeaders, ...listNames([url, ...addresses])]);
  const throughEnv = listNames(Object.entries(env).flatMap(([name, text]) => (direct.has(name) ? text : [])));
  return { inHeaders: new Set(inHeaders), sent: new Set([...direct, ...throughEnv]) };
}

/** Fills in placeholders, and keeps track of which were wanted. */
export class Variables {
  readonly used = new Set<string>();
  readonly missing = new Set<string>();
  private readonly count = limitTotalChars(
    MAX_FILLED_MIB * MIB,
    `The values of the file's placeholders total over ${MAX_FILLED_MIB} MiB.`,
  );

  constructor(private readonly values: Record<string, string>) {}

  /** `mcp-remote` itself fills its arguments from the entry's `env`. */
  fillEntry(entry: Entry): Entry {
    const missing = new Set<string>();
    const keptOutside = new Set<string>();
    const url = entry.url ?? entry.serverurl ?? entry.httpurl;
    const { inHeaders, sent } = findSentNames(entry, url);
    const fill = (text: string, own: Record<string, string> = {}): string =>
      text.replaceAll(PLACEHOLDER, (whole, name: string, fallback: string | undefined) => {
        // A sandbox has no such folder, so its plan refuses `~`. A remote server is sent the folder's name as text.
        if (LOCAL_FOLDERS.test(name) && !sent.has(name)) return '~';
        if (!Object.hasOwn(own, name)) this.used.add(name);
        const given = [own, this.values].find((values) => Object.hasOwn(values, name))?.[name];
        if ((given ?? fallback) === undefined) missing.add(name);
        if (given && (inHeaders.has(name) || whole.startsWith('${input:') || isCredentialName(name)))
          keptOutside.add(given);
        return this.count(given ?? fallback ?? '');
      });
    const fillAll = (texts: Record<string, string>): Record<string, string> =>
      mapValues(texts, (text) => fill(text));
    const env = fillAll(entry.env);
    // Elsewhere `$WORD` is taken for a variable's name. No client here expands it.
    for (const [name, value] of Object.entries(env))
      if (isCredentialName(name) && value.startsWith('$')) keptOutside.add(value);
    const filled = {
      ...entry,
      keptOutside,
      env,
      command: entry.command && fill(entry.command),
      args: entry.args.map((argument) => fill(argument, env)),
      url: url && fill(url),
      headers: fillAll(entry.headers),
    };
    if (missing.size === 0) return filled;
    for (const name of missing) this.missing.add(name);
    throw new UnimportableError(`It needs a value for ${[...missing].join(', ')}.`);
  }
}
