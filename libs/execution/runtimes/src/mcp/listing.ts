import type { CandidateSkill } from '#execution/calls';
import { completeDiscovery } from '#execution/catalog';
import { TenantLimiter, TenantPermit } from '#platform/process';
import { measureMemory, measureChars, MIB, Problem, type JsonObject, type Skill } from '#shared/contracts';
import { findCredentials, type McpListing } from '#shared/formats';
import { privateHostsFor } from '#security/identity';
import { Scrubber, type Vault } from '#security/vault';
import type { OutboundContext } from '../http/authenticated-fetch.js';
import { loadSdk, type McpConnection } from './connection.js';

const MAX_LIST_MIB = 32;
const MAX_PARSED_MIB = 128;
const MAX_PAGES = 100;
const MAX_ITEMS = 5000;
const MAX_WARNING_CHARS = 500;
const LISTING_MS = 120_000;
/** What a list may hold while it waits for its next page, without a place in `largeLists`. */
const SMALL_LIST_BYTES = MIB;

const largeLists = new TenantLimiter({
  what: 'large lists of MCP servers',
  perTenant: 4,
  maxWaiting: 10_000,
});

/** Listing a server's tools runs with the rights of a call that names no user. */
export function toOutboundContext({ tenant, skill, signal }: CandidateSkill, vault: Vault): OutboundContext {
  const scrubber = new Scrubber(tenant.id);
  for (const value of findCredentials(skill.discovery?.binding ?? {}))
    scrubber.add(value, { mayBeSetting: true });
  return {
    tenant,
    user: null,
    scrubber,
    egress: {
      tenantId: tenant.id,
      tool: `${skill.name}__*`,
      tcp: skill.tcp,
      privateHosts: privateHostsFor(tenant, `${skill.name}__*`),
      mask: (text) => scrubber.text(text),
      signal: AbortSignal.any([signal, AbortSignal.timeout(LISTING_MS)]),
    },
    async secret(name) {
      const secret = await vault.find(tenant.id, name, null);
      if (secret) scrubber.add(secret.value, { mayBeSetting: secret.expose });
      return secret;
    },
  };
}

/** Every page of a list. One that turns out large is read again in its turn, so that it holds nothing while it waits. */
export async function listAll(
  tenantId: string,
  connection: McpConnection,
  method: string,
  field: string,
  signal: AbortSignal,
): Promise<unknown[]> {
  const small = await readPages(connection, method, field, signal, SMALL_LIST_BYTES);
  if (small) return small;
  const permit = new TenantPermit(largeLists, tenantId, signal);
  await permit.acquire();
  try {
    return (await readPages(connection, method, field, signal, Infinity)) ?? [];
  } finally {
    permit.release();
  }
}

/**
 * Undefined if it would hold over `maxHeldBytes` while it waits for a page. An empty string is a cursor like any
 * other, though some servers mean the end by it.
 */
async function readPages(
  connection: McpConnection,
  method: string,
  field: string,
  signal: AbortSignal,
  maxHeldBytes: number,
): Promise<unknown[] | undefined> {
  const { ProtocolError } = await loadSdk();
  let items: unknown[] = [];
  let [chars, bytes] = [0, 0];
  for (let pages = 0, cursor: string | undefined; pages < MAX_PAGES && items.length <= MAX_ITEMS; pages++) {
    if (bytes > maxHeldBytes) return undefined;
    const page = await connection
      .request(method, { cursor }, { signal })
      .catch((error: unknown): JsonObject => {
        if (cursor === '' && error instanceof ProtocolError) return { nextCursor: '' };
        throw error;
      });
    const { [field]: listed, nextCursor } = page;
    if (cursor === '' && nextCursor === '') return items;
    if (!Array.isArray(listed))
      throw new Problem('upstream_failed', `The MCP server did not answer with a list of ${field}.`);
    if ((chars += measureChars(listed)) > MAX_LIST_MIB * MIB)
      throw new Problem('too_large', `The MCP server's list of ${field} is over ${MAX_LIST_MIB} MiB.`);
    if ((bytes += measureMemory(page)) > MAX_PARSED_MIB * MIB)
      throw new Problem(
        'too_large',
        `The MCP server's list of ${field} takes over ${MAX_PARSED_MIB} MiB of memory.`,
      );
    items = items.concat(listed);
    if (typeof nextCursor === 'string') cursor = nextCursor;
    else if (items.length <= MAX_ITEMS) return items;
  }
  throw new Problem(
    'too_large',
    `The MCP server lists more than ${MAX_ITEMS} ${field} or ${MAX_PAGES} pages.`,
  );
}

/** Pins what the server offers. A list other than its tools that fails gives a warning. */
export async function describeServer(
  { skill, files }: Pick<CandidateSkill, 'skill' | 'files'>,
  { tenant, scrubber }: OutboundContext,
  connection: McpConnection,
  signal: AbortSignal,
  binding?: McpListing['binding'],
): Promise<Skill> {
  const { ProtocolError, ProtocolErrorCode, SdkHttpError } = await loadSdk();
  const { tools, prompts, resources, completions } = await connection.listCapabilities(signal);
  const warnings: string[] = [];
  const listOptional = (method: string, field: string): Promise<unknown[]> =>
    listAll(tenant.id, connection, method, field, signal).catch((error: unknown) => {
      // Since 2026 an unknown method is answered with 404, whose body the SDK does not read.
      const isUnknown =
        error instanceof SdkHttpError &&
        error.status === 404 &&
        error.message.includes(String(ProtocolErrorCode.MethodNotFound));
      if (isUnknown) return [];
      if (!(error instanceof ProtocolError || error instanceof Problem)) throw error;
      if (error.code !== ProtocolErrorCode.MethodNotFound)
        warnings.push(`${method} failed: ${scrubber.excerpt(error.message, MAX_WARNING_CHARS)}`);
      return [];
    });
  const listing: McpListing = {
    tools:
      (tools ?? !(prompts ?? resources))
        ? await listAll(tenant.id, connection, 'tools/list', 'tools', signal)
        : [],
    prompts: prompts ? await listOptional('prompts/list', 'prompts') : [],
    resources: resources && (await listOptional('resources/list', 'resources')),
    resourceTemplates: resources && (await listOptional('resources/templates/list', 'resourceTemplates')),
    instructions: connection.client.getInstructions(),
    hasCompletions: completions !== undefined,
    binding,
    warnings,
  };
  return completeDiscovery(tenant.id, 'applyMcpListing', { skill, files }, await scrubber.json(listing));
}
