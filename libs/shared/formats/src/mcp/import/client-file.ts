import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { z } from 'zod';
import {
  asObject,
  hostPatternSchema,
  withBoundedErrors,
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
