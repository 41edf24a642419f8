import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import type { Experimental_DownloadFunction, ModelMessage } from 'ai';
import { digestJson } from '#shared/audit-chain';
import { recordAudit } from '#security/audit';
import {
  asObject,
  hasShortHost,
  measureMemory,
  actorName,
  DEFAULT_BASE_URLS,
  errorMessage,
  MIB,
  MODEL_KEY_SECRET,
  notFound,
  opaqueObject,
  parseStored,
  Problem,
  type JsonObject,
  type ModelInfo,
  type NewModel,
  type Precondition,
  type Principal,
} from '#shared/contracts';
import { JsonMemory, runPaced } from '#platform/process';
import { Database, lockTenant, type Transaction } from '#platform/database';
import {
  toDestination,
  Gate,
  formatDestination,
  matchesAnyHost,
  readBody,
  ReplyMemory,
} from '#platform/egress';
import { privateHostsFor, Tenants } from '#security/identity';
import { Caches, type Cache } from '#platform/redis';
import { Scrubber, Vault } from '#security/vault';
import { checkApiKey, languageModel, PROVIDER_OPTIONS } from './providers.js';
import { findRateLimit, RateLimitError } from './rate-limits.js';
import { describeCut } from './reply-ending.js';
import { findNumberFlaw, prepareReply } from './reply-text.js';

export type { ModelMessage };

const MAX_REPLY_BYTES = 2 * MIB;
const SMALL_PROMPT_BYTES = MIB;
const BYTES_PER_TOKEN = 4;

export const NO_MODEL = 'No model is set. An admin sets one with "skillyard model set" or PUT /v1/model.';

export interface Prompt {
  instructions: string;
  messages: ModelMessage[];
  tools?: { name: string; description: string; inputSchema: JsonObject }[];
  maxOutputTokens?: number;
  retries?: number;
  /** Throws `RateLimitError` at once, for a caller that can wait without holding a slot. */
  waitsElsewhere?: boolean;
  signal: AbortSignal;
}

export interface Completion {
  text: string;
  /** A call with a `flaw` must not be made. */
  toolCalls: { id: string; name: string; args: unknown; flaw?: string }[];
  /** The reply as it must be sent back in the next turn. */
  messages: ModelMessage[];
  tokens: number;
  /** The reason why the reply was cut short. */
  cutBy?: string;
}

/** For a provider that reports no usage. Images are left out, since their size says little of their tokens. */
function estimateTokens(exchange: unknown[]): number {
  const json = JSON.stringify(exchange, (_, value: unknown) =>
    asObject(value).type === 'file' ? undefined : value,
  );
  return Math.ceil(Buffer.byteLength(json) / BYTES_PER_TOKEN);
}

function hasLongHost(part: unknown): boolean {
  const { data } = asObject(part);
  return typeof data === 'string' && !hasShortHost(data);
}

/** The SDK's own downloads would not pass the gate. Null leaves an address for the provider to read. */
const refuseDownloads: Experimental_DownloadFunction = (files) =>
  files.every(({ isUrlSupportedByModel }) => isUrlSupportedByModel)
    ? Promise.resolve(files.map(() => null))
    : Promise.reject(new Error('A file is given by its address, and Skillyard does not download it.'));

async function readModel(tx: Transaction): Promise<ModelInfo | undefined> {
  const row = await tx.model.findFirst({ omit: { tenantId: true } });
  if (!row) return undefined;
  const options = row.options ? parseStored(opaqueObject, row.options) : undefined;
  return { ...row, options, updatedAt: row.updatedAt.toISOString() } as ModelInfo;
}

/** Locks the tenant's row, since the model may have no row yet. */
async function lockModel(tx: Transaction, precondition?: Precondition): Promise<void> {
  await lockTenant(tx);
  precondition?.(await readModel(tx));
}

/** Each tenant's language model. Its key is in the vault, and its traffic passes the gate. */
@Injectable()
export class Models {
  private readonly settings: Cache<ModelInfo | undefined>;
  /** The SDK keeps several copies of a prompt for as long as the model takes to answer. */
  private readonly promptMemory = new JsonMemory();

  constructor(
    private readonly database: Database,
    private readonly tenants: Tenants,
    private readonly vault: Vault,
    private readonly gate: Gate,
    caches: Caches,
  ) {
    this.settings = caches.create('models', (id) => database.inTenant(id, readModel));
  }

  forTenant(tenantId: string): Promise<ModelInfo | undefined> {
    return this.settings.get(tenantId);
  }

  async set(
    principal: Principal,
    { apiKey, ...given }: NewModel,
    precondition?: Precondition,
  ): Promise<ModelInfo> {
    const { tenantId } = principal;
    const model = { ...given, baseUrl: given.baseUrl ?? DEFAULT_BASE_URLS[given.provider] };
    const [actor, url, updatedAt] = [actorName(principal), new URL(model.baseUrl), new Date()];
    const key = { hosts: [formatDestination(toDestination(url))], inBody: false, expose: false };
    const storeKey = apiKey
      ? await this.vault.prepare(tenantId, actor, MODEL_KEY_SECRET, { ...key, value: apiKey })
      : undefined;
    // The chain is kept for ever, and an address or an option may hold a credential.
    const details = {
      ...model,
      baseUrl: url.origin + url.pathname,
      options: model.options && digestJson(model.options),
    };
    await this.database.inTenant(tenantId, async (tx) => {
      await lockModel(tx, precondition);
      const row = { ...model, updatedAt, options: model.options ? JSON.stringify(model.options) : null };
      await tx.model.upsert({ where: { tenantId }, create: { tenantId, ...row }, update: row });
      await recordAudit(tx, { tenantId, actor, action: 'model.set', details });
      await storeKey?.(tx);
    });
    this.settings.invalidate(tenantId);
    return { ...model, updatedAt: updatedAt.toISOString() };
  }

  /** Warns of credentials that are not sent to the model. */
  async checkCredentials(tenantId: string, { provider, baseUrl }: ModelInfo): Promise<string[]> {
    const secret = await this.vault.find(tenantId, MODEL_KEY_SECRET, null);
    const url = new URL(baseUrl);
    const destination = toDestination(url);
    const warnings: string[] = [];
    if (secret && !matchesAnyHost(secret.hosts, destination))
      warnings.push(
        `The stored key is for ${secret.hosts.join(', ')}, so no key is sent to ${formatDestination(destination)}.`,
      );
    else if (secret)
      try {
        checkApiKey(provider, secret.value);
      } catch (error) {
        warnings.push(errorMessage(error));
      }
    if (url.username || url.password)
      warnings.push(
        'The user and password in baseUrl are not sent, and any admin can read them. Use apiKey.',
      );
    return warnings;
  }

  async remove(principal: Principal, precondition?: Precondition): Promise<void> {
    const { tenantId } = principal;
    await this.database.inTenant(tenantId, async (tx) => {
      await lockModel(tx, precondition);
      if ((await tx.model.deleteMany()).count === 0) throw notFound('model');
      await recordAudit(tx, { tenantId, actor: actorName(principal), action: 'model.removed' });
      const keys = await tx.secret.findMany({ where: { name: MODEL_KEY_SECRET }, select: { user: true } });
      for (const { user } of keys)
        await this.vault.removeIn(tx, tenantId, actorName(principal), MODEL_KEY_SECRET, user || null);
    });
    this.settings.invalidate(tenantId);
  }

  /** One turn of the model. Runs no tool. */
  async complete(tenantId: string, prompt: Prompt): Promise<Completion> {
    const { instructions, messages, tools, signal } = prompt;
    const bytes = await runPaced(tenantId, () => measureMemory([instructions, messages, tools]));
    const free =
      bytes > SMALL_PROMPT_BYTES ? await this.promptMemory.reserveBytes(tenantId, bytes, signal) : undefined;
    try {
      return await this.ask(tenantId, prompt);
    } finally {
      free?.();
    }
  }

  private async ask(
    tenantId: string,
    {
      instructions,
      messages,
      tools = [],
      maxOutputTokens,
      retries = 2,
      waitsElsewhere = false,
      signal,
    }: Prompt,
  ): Promise<Completion> {
    const settings = await this.forTenant(tenantId);
    if (!settings) throw new Problem('model_not_set', NO_MODEL);
    const secret = await this.vault.find(tenantId, MODEL_KEY_SECRET, null);
    // A stored key does not follow the model to another host.
    const apiKey =
      secret && matchesAnyHost(secret.hosts, toDestination(new URL(settings.baseUrl))) ? secret.value : '';
    const scrubber = new Scrubber(tenantId);
    scrubber.add(apiKey);
    // Local servers are often given a word such as "none" for a key, which their answers must keep. Errors mask it.
    const replyScrubber = apiKey.length >= 8 ? scrubber : new Scrubber();
    const { generateText, jsonSchema } = await import('ai');
    // Strict mode, the default of the Responses API, would make every optional argument required.
    const strictness = settings.provider === 'openai-responses' && { strict: false };
    try {
      const result = await generateText({
        model: await languageModel(
          settings,
          apiKey,
          await this.createFetch(tenantId, settings.provider, replyScrubber, { waitsElsewhere, signal }),
        ),
        instructions,
        messages,
        tools: Object.fromEntries(
          tools.map(({ name, description, inputSchema }) => [
            name,
            { description, inputSchema: jsonSchema(inputSchema), ...strictness },
          ]),
        ),
        providerOptions: PROVIDER_OPTIONS[settings.provider],
        maxOutputTokens,
        maxRetries: retries,
        abortSignal: signal,
        experimental_download: refuseDownloads,
      });
      // The next request repeats the reply, and the SDK then parses each file's data as an address.
      if (result.responseMessages.some(({ content }) => [content].flat().some(hasLongHost)))
        throw new Error('Its reply has a file that is an over-long address.');
      const reply = result.responseMessages.filter(({ role }) => role === 'assistant');
      const { totalTokens = 0 } = result.usage;
      return {
        text: result.text,
        toolCalls: result.toolCalls.map((call) => ({
          id: call.toolCallId,
          name: call.toolName,
          args: call.input as unknown,
          flaw: findNumberFlaw(call.input),
        })),
        messages: reply,
        tokens:
          totalTokens > 0
            ? totalTokens
            : await runPaced(tenantId, () => estimateTokens([instructions, tools, messages, reply])),
        cutBy: describeCut(settings.provider, result),
      };
    } catch (error) {
      signal.throwIfAborted();
      const message = await scrubber.json(errorMessage(error));
      if (error instanceof RateLimitError) throw new RateLimitError(message, error.waitMs);
      throw new Problem('model_failed', `The model failed: ${message}`);
    }
  }

  private async createFetch(
    tenantId: string,
    provider: ModelInfo['provider'],
    scrubber: Scrubber,
    { waitsElsewhere, signal }: Pick<Prompt, 'waitsElsewhere' | 'signal'>,
  ): Promise<typeof fetch> {
    const rights = { tenantId, privateHosts: privateHostsFor(await this.tenants.get(tenantId), 'model') };
    return async (url, init) => {
      const response = await this.gate.fetch(url as string | URL, { ...init, redirect: 'error' }, rights);
      const memory = new ReplyMemory(tenantId, signal);
      try {
        const { bytes, truncated } = await readBody(response, MAX_REPLY_BYTES, memory);
        if (response.ok && truncated) throw new Error(`Its reply is over ${MAX_REPLY_BYTES} bytes.`);
        if (response.ok && !isUtf8(bytes)) throw new Error('Its reply is not UTF-8.');
        const body = await scrubber.json(bytes.toString());
        const rateLimit = waitsElsewhere && findRateLimit(response, body);
        if (rateLimit) throw rateLimit;
        return new Response(await runPaced(tenantId, () => prepareReply(body, provider), 2), response);
      } finally {
        memory.free();
      }
    };
  }
}
