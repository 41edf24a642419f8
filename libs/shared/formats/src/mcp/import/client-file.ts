import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { z } from 'zod';
import {
  isCredentialName,
  limitTotalChars,
  MIB,
  asObject,
  hostPatternSchema,
  withBoundedErrors,
  mapValues,
  MAX_IMPORTED_SERVERS,
  Problem,
  connectorSettingsSchema,
  type JsonObject,
} from '#shared/contracts';
import { lineAt } from '../../reading/documents.js';

const textSchema = z
  .union([z.string(), z.number(), z.boolean()])
  .refine(
    (value) => typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER,
    'is too large to be exact as a number. Put it in quotes',
  )
  .transform(String);
const textsByName = z
  .record(z.string(), textSchema.nullable())
  .transform((given) =>
    Object.fromEntries(
      Object.entries(given).flatMap(([name, value]) => (value === null ? [] : [[name, value] as const])),
    ),
  );

/** What an entry may say to Skillyard under `skillyard`. Clients ignore the member. */
const extrasSchema = connectorSettingsSchema
  .pick({ workspace: true, tcp: true, timeoutMs: true, include: true, exclude: true, tier: true })
  .partial()
  .extend({ hosts: z.record(z.string(), z.array(hostPatternSchema)).optional() });

/** With its members' names in lower case. */
const entrySchema = z.object({
  command: z.string().trim().optional(),
  args: z.array(textSchema).default([]),
  env: textsByName.default({}),
  envfile: z.string().optional(),
  url: z.string().optional(),
  serverurl: z.string().optional(),
  httpurl: z.string().optional(),
  headers: textsByName.default({}),
  skillyard: extrasSchema.default({}),
});
export type Entry = z.infer<typeof entrySchema> & {
  /** The values of placeholders that are inputs, stand in a header, or are named like a credential. */
  keptOutside?: Set<string>;
};

/** Why one server cannot be imported, with the way forward. */
export class UnimportableError extends Error {}

function withLowerCaseNames(value: unknown): JsonObject {
  return Object.fromEntries(
    Object.entries(asObject(value)).map(([name, member]) => [name.toLowerCase(), member ?? undefined]),
  );
}

function parseText(given: string): unknown {
  const text = given.replace(/^\ufeff/, '');
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true });
  } catch (error) {
    // The parser overflowed the stack. Any other fault is in `errors`.
    throw error instanceof RangeError
      ? new Problem('invalid_request', 'The file is nested too deeply.')
      : error;
  }
  const [first] = errors;
  if (!first) return value;
  const line = lineAt(text, first.offset);
  throw new Problem(
    'invalid_request',
    `The file is not JSON: ${printParseErrorCode(first.error)} on line ${line}.`,
    { line },
  );
}

/** The servers in a file of Claude Desktop, Claude Code (its projects' too), Cursor or VS Code, by name. */
export function listServers(config: string | JsonObject): [name: string, entry: JsonObject][] {
  const root = withLowerCaseNames(typeof config === 'string' ? parseText(config) : config);
  const holders = [root, ...[root.mcp, ...Object.values(asObject(root.projects))].map(withLowerCaseNames)];
  const lists = holders.flatMap((holder) => [holder.mcpservers, holder.servers, holder['mcp.servers']]);
  const servers = lists.flatMap((list) => Object.entries(asObject(list)));
  if (servers.length === 0)
    throw new Problem('invalid_request', 'The file lists no servers under "mcpServers" or "servers".');
  if (servers.length > MAX_IMPORTED_SERVERS)
    throw new Problem('too_large', `The file lists more than ${MAX_IMPORTED_SERVERS} servers.`);
  return servers.map(([name, entry]) => [name, withLowerCaseNames(entry)]);
}

export function readEntry(entry: JsonObject): Entry {
  const { data, error } = withBoundedErrors(entrySchema).safeParse(entry);
  if (data) return data;
  throw new UnimportableError(
    error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
  );
}

/** `${NAME}` and `${NAME:-default}` in Claude Code, `${env:NAME}` in Cursor and VS Code, `${input:NAME}` in VS Code. */
const PLACEHOLDER = /\$\{(?:(?:env|input):)?([\w./-]{1,100}?)(?::-([^}]{0,2000}))?\}/g;
const LOCAL_FOLDERS =
  /^(workspaceFolder\w*|workspaceRoot|userHome|HOME|USERPROFILE|APPDATA|PWD|CLAUDE_\w+_(DIR|ROOT))$/;

const MAX_FILLED_MIB = 4;

/** Where a text stands in its entry. `own` holds the entry's variables that it may name. */
interface Place {
  own?: Record<string, string>;
  isHeader?: boolean;
  isAddress?: boolean;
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
    const fill = (
      text: string,
      { own = {}, isHeader = false, isAddress = /^https?:\/\//i.test(text) }: Place = {},
    ): string =>
      text.replaceAll(PLACEHOLDER, (whole, name: string, fallback: string | undefined) => {
        // A sandbox has no such folder, so its plan refuses `~`. A remote server is sent the folder's name as text.
        if (LOCAL_FOLDERS.test(name) && !isHeader && !isAddress) return '~';
        if (!Object.hasOwn(own, name)) this.used.add(name);
        const given = [own, this.values].find((values) => Object.hasOwn(values, name))?.[name];
        if ((given ?? fallback) === undefined) missing.add(name);
        if (given && (isHeader || whole.startsWith('${input:') || isCredentialName(name)))
          keptOutside.add(given);
        return this.count(given ?? fallback ?? '');
      });
    const fillAll = (texts: Record<string, string>, isHeader = false): Record<string, string> =>
      mapValues(texts, (text) => fill(text, { isHeader }));
    const env = fillAll(entry.env);
    // Elsewhere `$WORD` is taken for a variable's name. No client here expands it.
    for (const [name, value] of Object.entries(env))
      if (isCredentialName(name) && value.startsWith('$')) keptOutside.add(value);
    const url = entry.url ?? entry.serverurl ?? entry.httpurl;
    const filled = {
      ...entry,
      keptOutside,
      env,
      command: entry.command && fill(entry.command),
      args: entry.args.map((argument, index) =>
        fill(argument, { own: env, isHeader: entry.args[index - 1] === '--header' }),
      ),
      url: url && fill(url, { isAddress: true }),
      headers: fillAll(entry.headers, true),
    };
    if (missing.size === 0) return filled;
    for (const name of missing) this.missing.add(name);
    throw new UnimportableError(`It needs a value for ${[...missing].join(', ')}.`);
  }
}
