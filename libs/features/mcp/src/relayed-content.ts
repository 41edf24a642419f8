import { buffer } from 'node:stream/consumers';
import type { ContentBlock } from '@modelcontextprotocol/server';
import { mapPaced } from '#platform/process';
import {
  asObject,
  REDACTED_NOTE,
  RESTARTED_NOTE,
  type Artifact,
  type Binding,
  type Call,
  type JsonObject,
} from '#shared/contracts';
import { findOverflow, findUnshownData } from '#shared/dialects';
import { toBase64, toText } from './inline-files.js';

interface Sources {
  tenantId: string;
  read(artifactId: string): Promise<AsyncIterable<Uint8Array>>;
  /** The address of a linked resource, as clients must write it. */
  publish(uri: string): string;
}

/** Whether the call has its server's own result, and that result was kept block by block. */
export function isRelayedWhole({ status, error, content, artifacts }: Call): boolean {
  const isFromServer = status === 'succeeded' || error?.code === 'tool_error';
  return (
    isFromServer &&
    (content !== undefined || !artifacts.some(({ name }) => /^content(-\d+\.|\.json$)/.test(name)))
  );
}

/** The files that the server left in /data/out, and long data that its text does not hold, for a model to read. */
export function listOtherFiles(call: Call, binding?: Binding): Artifact[] {
  const { text: output, data } = findOverflow(call);
  const used = [...(call.content ?? []).map(({ artifactId }) => artifactId), output?.id];
  if (!findUnshownData(call, binding).file) used.push(data?.id);
  return call.artifacts.filter(({ id }) => !used.includes(id));
}

async function readText(artifactId: string, sources: Sources): Promise<string> {
  return toText(sources.tenantId, await buffer(await sources.read(artifactId)));
}

async function restoreBlock({ artifactId, ...block }: JsonObject, sources: Sources): Promise<JsonObject> {
  if (block.type === 'resource_link') return block;
  const resource = block.resource ? asObject(block.resource) : undefined;
  if (typeof artifactId !== 'string' || resource?.text !== undefined) return block;
  const base64 = await toBase64(sources.tenantId, await buffer(await sources.read(artifactId)));
  return resource ? { ...block, resource: { ...resource, blob: base64 } } : { ...block, data: base64 };
}

/** An MCP tool's content as its server sent it, however long. */
export async function restoreContent(call: Call, sources: Sources): Promise<ContentBlock[]> {
  const whole = findOverflow(call).text;
  const given = call.content ?? [
    { type: 'text', text: whole ? await readText(whole.id, sources) : call.output },
  ];
  const published = await mapPaced(sources.tenantId, given, (block: JsonObject) =>
    block.type === 'resource_link' ? { ...block, uri: sources.publish(String(block.uri)) } : block,
  );
  const blocks = [];
  for (const block of published) blocks.push(await restoreBlock(block, sources));
  if (call.restarted) blocks.push({ type: 'text', text: `[${RESTARTED_NOTE}]` });
  if (call.redacted) blocks.push({ type: 'text', text: `[${REDACTED_NOTE}]` });
  return blocks as ContentBlock[];
}
