import { buffer, text as readText } from 'node:stream/consumers';
import type {
  BlobResourceContents,
  CallToolResult,
  ContentBlock,
  TextResourceContents,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Calls, ResultsForModels, ignoreTransient } from '#execution/calls';
import { deriveVariantsIfLarge, type CatalogTool } from '#execution/catalog';
import {
  CODE_TOOL,
  decodeStrictly,
  isFinal,
  isJsonObject,
  isSlowToParse,
  Problem,
  MIB,
  asObject,
  type Artifact,
  type Call,
  type JsonObject,
  type Principal,
  type Skill,
} from '#shared/contracts';
import {
  describeCall,
  findOverflow,
  isTextOfData,
  mcpOutputSchema,
  renderResult,
  type RenderedResult,
} from '#shared/dialects';
import { runPaced } from '#platform/process';
import type { McpCaller } from './caller.js';
import { HostedServers } from './hosted-servers.js';
import { fitsAsText, readInTurnIfLarge, toBase64 } from './inline-files.js';
import { CALL_TOOL, GET_CALL_RESULT } from './mcp-only-tools.js';
import { isRelayedWhole, listOtherFiles, restoreContent } from './relayed-content.js';

export const ARTIFACT_TEMPLATE = 'skillyard://calls/{callId}/artifacts/{id}';

const MAX_INLINE_BYTES = 5 * MIB;
const MAX_STRUCTURED_BYTES = 20 * MIB;
const MAX_INLINE_TEXT_BYTES = 4000;
const MAX_NAMED_HOLDS = 5;

const artifactUri = (callId: string, id: string): string =>
  ARTIFACT_TEMPLATE.replace('{callId}', callId).replace('{id}', id);
const isText = (contentType: string): boolean => /^text\/|[/+](json|xml)\b/.test(contentType);

/** Clients discard a result that does not fit the output schema, and a Fliiq skill's result need not fit. */
export function advertisedSchema(tool: CatalogTool | undefined): JsonObject | undefined {
  return tool?.outputSchema && tool.source?.skill.format !== 'fliiq'
    ? mcpOutputSchema(tool.outputSchema)
    : undefined;
}

/** How a model must write a call, given the tools that it is shown. */
const CALL_WORDINGS: Record<McpCaller['tools'], typeof describeCall> = {
  all: describeCall,
  search: (name, args) => describeCall(CALL_TOOL.name, { name, arguments: args }),
  code: (name, args) =>
    name === GET_CALL_RESULT.name
      ? describeCall(name, args)
      : `tools.${name}(${JSON.stringify(args)}) in ${CODE_TOOL}`,
};

/** Claude Code and Codex show a model only the structured content, so the text is added there. */
function withText(data: JsonObject, call: Call, { text, notes }: RenderedResult): JsonObject {
  const hasOutput =
    call.response ?? (Object.values(data).includes(call.output) || isTextOfData(call.output, data));
  const missing = hasOutput ? notes.join('\n') : text;
  let key = 'text';
  while (key in data) key = `_${key}`;
  return missing ? { ...data, [key]: missing } : data;
}

function ignoreFullReply(error: unknown): undefined {
  if (!(error instanceof Problem && error.code === 'too_large')) throw error;
}

/** Calls and their artifacts as MCP content. */
@Injectable()
export class McpResults {
  constructor(
    private readonly calls: Calls,
    private readonly results: ResultsForModels,
    private readonly hosted: HostedServers,
  ) {}

  async toResult(
    caller: McpCaller,
    call: Call,
  ): Promise<{ result: CallToolResult; outputSchema?: Record<string, unknown> }> {
    const { principal } = caller;
    const tool = await this.results.findTool(principal.tenantId, call);
    await deriveVariantsIfLarge(principal.tenantId, tool?.outputSchema);
    const outputSchema = advertisedSchema(tool);
    const skill = tool?.source?.skill;
    const isRelayed = skill?.format === 'mcp';
    const data = outputSchema || isRelayed ? await this.readData(caller, call) : call.data;
    const isStructured = call.status === 'succeeded' && (outputSchema ? data !== null : isJsonObject(data));
    const say = CALL_WORDINGS[caller.tools];
    const rendered = renderResult(call, { binding: tool?.binding, describeCall: say });
    const relayed =
      isRelayed &&
      isRelayedWhole(call) &&
      (await this.restore(caller, call, skill).catch(ignoreFullReply).catch(ignoreTransient));
    const listed = relayed ? listOtherFiles(call, tool?.binding) : call.artifacts;
    const files = await this.loadContent(caller, call, listed);
    const text = isFinal(call.status)
      ? rendered.text
      : `${rendered.text}${tool?.resumable ? await this.describeHeldChildren(principal, call) : ''} To collect the result, use ${say(GET_CALL_RESULT.name, { id: call.id })}.`;
    const blocks: ContentBlock[] = relayed || (text || files.length === 0 ? [{ type: 'text', text }] : []);
    const { id, status, error, restarted } = call;
    const artifacts =
      relayed && call.artifacts.length > 0 ? call.artifacts.map((file) => file.id) : undefined;
    const result: CallToolResult = {
      content: [...blocks, ...files],
      ...(isStructured && {
        structuredContent: isRelayed || outputSchema ? data : withText(asObject(data), call, rendered),
      }),
      // Clients throw away a success that lacks the data its schema promised, and its text with it.
      isError: rendered.isError || (outputSchema !== undefined && !isStructured),
      _meta: { 'skillyard/call': { id, status, code: error?.code, restarted, artifacts } },
    };
    return { result, outputSchema };
  }

  async artifact(
    caller: McpCaller,
    callId: string,
    id: string,
  ): Promise<TextResourceContents | BlobResourceContents> {
    const { principal } = caller;
    const { tenantId } = principal;
    const { contentType, size, bytes } = await this.calls.artifact(principal, callId, id);
    const about = { uri: artifactUri(callId, id), mimeType: contentType };
    const read = async (): Promise<TextResourceContents | BlobResourceContents> => {
      const content = await buffer(bytes);
      const text = isText(contentType)
        ? await runPaced(tenantId, () => decodeStrictly(content, contentType))
        : undefined;
      if (text !== undefined && (await fitsAsText(tenantId, text))) return { ...about, text };
      return { ...about, blob: await toBase64(tenantId, content) };
    };
    return readInTurnIfLarge(caller, size, read);
  }

  /** A call's data whole, even if it was too large to keep with the call. Null if it is too large to parse. */
  async readData(caller: McpCaller, call: Call): Promise<unknown> {
    const { principal } = caller;
    if (call.data !== null) return call.data;
    const file = call.truncated && call.status === 'succeeded' && findOverflow(call).data;
    if (!file || file.size > MAX_STRUCTURED_BYTES) return null;
    const read = async (): Promise<unknown> => {
      const json = await readText((await this.calls.artifact(principal, call.id, file.id)).bytes);
      const parse = (): unknown => (isSlowToParse(json) ? null : JSON.parse(json));
      // The weight stands for writing the data out again, in the reply.
      return runPaced(principal.tenantId, parse, 2);
    };
    return (
      (await readInTurnIfLarge(caller, file.size, read).catch(ignoreFullReply).catch(ignoreTransient)) ?? null
    );
  }

  /** The model must be able to tell its user where to approve. */
  private async describeHeldChildren(principal: Principal, { id: parentId }: Call): Promise<string> {
    const filter = { parentId, status: 'awaiting_approval', limit: MAX_NAMED_HOLDS } as const;
    const { items = [] } = (await this.calls.list(principal, filter).catch(ignoreTransient)) ?? {};
    return items
      .map(
        ({ tool, approval }) =>
          ` Its call of ${tool} waits for a person to approve it (${approval?.url ?? ''}).`,
      )
      .join('');
  }

  private async restore(caller: McpCaller, call: Call, skill: Skill): Promise<ContentBlock[]> {
    const { principal } = caller;
    const hasLinks = call.content?.some(({ type }) => type === 'resource_link');
    const routes = hasLinks ? await this.hosted.routes(principal) : undefined;
    const bytes = call.artifacts.reduce((sum, { size }) => sum + size, 0);
    return readInTurnIfLarge(caller, bytes, () =>
      restoreContent(call, {
        tenantId: principal.tenantId,
        read: async (id) => (await this.calls.artifact(principal, call.id, id)).bytes,
        publish: (uri) => routes?.publish(skill, uri) ?? uri,
      }),
    );
  }

  private async loadContent(caller: McpCaller, call: Call, artifacts: Artifact[]): Promise<ContentBlock[]> {
    let room = MAX_INLINE_BYTES;
    const loadBlock = async ({ id, name, contentType: mimeType, size }: Artifact): Promise<ContentBlock> => {
      const isShown = isText(mimeType)
        ? size <= MAX_INLINE_TEXT_BYTES
        : /^(image\/(png|jpeg|gif|webp)|audio\/)/.test(mimeType);
      const resource =
        isShown &&
        size <= room &&
        (await this.artifact(caller, call.id, id).catch(ignoreFullReply).catch(ignoreTransient));
      if (!resource) return { type: 'resource_link', uri: artifactUri(call.id, id), name, mimeType, size };
      room -= size;
      if (isText(mimeType) || !('blob' in resource)) return { type: 'resource', resource };
      return { type: mimeType.startsWith('image/') ? 'image' : 'audio', mimeType, data: resource.blob };
    };
    const blocks = [];
    for (const artifact of artifacts) blocks.push(await loadBlock(artifact));
    return blocks;
  }
}
