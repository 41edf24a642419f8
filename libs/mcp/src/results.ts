import { buffer } from 'node:stream/consumers';
import type {
  BlobResourceContents,
  CallToolResult,
  ContentBlock,
  TextResourceContents,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Calls, isOutage } from '#calls';
import { Catalog, type CatalogTool } from '#catalog';
import {
  isFinal,
  isJsonObject,
  MIB,
  type Artifact,
  type Call,
  type JsonObject,
  type Principal,
} from '#contracts';
import { outcomeOf } from '#dialects';
import type { McpCaller } from './caller.js';
import { CALL_TOOL, GET_CALL_RESULT } from './own-tools.js';

export const ARTIFACT_TEMPLATE = 'skillyard://calls/{callId}/artifacts/{id}';

const MAX_INLINE_BYTES = 5 * MIB;
const MAX_INLINE_TEXT_BYTES = 4000;

const uriOf = (callId: string, id: string): string =>
  ARTIFACT_TEMPLATE.replace('{callId}', callId).replace('{id}', id);
const isText = (contentType: string): boolean => /^text\/|[/+](json|xml)\b/.test(contentType);

/** A call's id and result must reach the model even if what goes with them cannot be read just now. */
function skipOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
}

/** Clients throw away a result that does not fit its schema, and a Fliiq skill's need not. */
export function promisedSchemaOf(tool: CatalogTool | undefined): JsonObject | undefined {
  return tool?.source?.skill.format === 'fliiq' ? undefined : tool?.outputSchema;
}

function howToCollect({ tools }: McpCaller, { id }: Call): string {
  const { name } = GET_CALL_RESULT;
  const [tool, args] = tools === 'search' ? [CALL_TOOL.name, { name, arguments: { id } }] : [name, { id }];
  return `To collect the result, use ${tool} with ${JSON.stringify(args)}.`;
}

/** Calls and their artifacts as MCP content. */
@Injectable()
export class McpResults {
  constructor(
    private readonly calls: Calls,
    private readonly catalog: Catalog,
  ) {}

  async of(
    caller: McpCaller,
    call: Call,
  ): Promise<{ result: CallToolResult; outputSchema?: Record<string, unknown> }> {
    const { principal } = caller;
    const { text, isError } = outcomeOf(call);
    const catalog = await this.catalog.of(principal.tenantId).catch(skipOutage);
    const outputSchema = promisedSchemaOf(catalog?.find(call.tool));
    const files = await this.contentOf(principal, call);
    const words = isFinal(call.status) ? text : `${text} ${howToCollect(caller, call)}`;
    const hasData = outputSchema ? call.data !== null : isJsonObject(call.data);
    const result: CallToolResult = {
      content: words || files.length === 0 ? [{ type: 'text', text: words }, ...files] : files,
      ...(hasData && !isError && { structuredContent: call.data }),
      // Clients throw away a success that lacks the data its schema promised, and its text with it.
      isError: isError || (outputSchema !== undefined && !hasData),
      _meta: { 'skillyard/call': { id: call.id, status: call.status, code: call.error?.code } },
    };
    return { result, outputSchema };
  }

  async artifact(
    principal: Principal,
    callId: string,
    id: string,
  ): Promise<TextResourceContents | BlobResourceContents> {
    const { contentType, bytes } = await this.calls.artifact(principal, callId, id);
    const content = await buffer(bytes);
    const about = { uri: uriOf(callId, id), mimeType: contentType };
    return isText(contentType)
      ? { ...about, text: content.toString() }
      : { ...about, blob: content.toString('base64') };
  }

  private async contentOf(principal: Principal, call: Call): Promise<ContentBlock[]> {
    let room = MAX_INLINE_BYTES;
    const blockOf = async ({ id, name, contentType: mimeType, size }: Artifact): Promise<ContentBlock> => {
      const isShown = isText(mimeType)
        ? size <= MAX_INLINE_TEXT_BYTES
        : /^(image\/(png|jpeg|gif|webp)|audio\/)/.test(mimeType);
      const resource =
        isShown && size <= room && (await this.artifact(principal, call.id, id).catch(skipOutage));
      if (!resource) return { type: 'resource_link', uri: uriOf(call.id, id), name, mimeType, size };
      room -= size;
      if (!('blob' in resource)) return { type: 'resource', resource };
      return { type: mimeType.startsWith('image/') ? 'image' : 'audio', mimeType, data: resource.blob };
    };
    const blocks = [];
    for (const artifact of call.artifacts) blocks.push(await blockOf(artifact));
    return blocks;
  }
}
