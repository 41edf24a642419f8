import { isDeepStrictEqual } from 'node:util';
import mime from 'mime';
import { z } from 'zod';
import type { RunningCall, ToolResult } from '#execution/calls';
import { asArray, asObject, withBoundedErrors, Problem, type JsonObject } from '#shared/contracts';
import { isTextOfData, stringifyWithoutFiles } from '#shared/dialects';
import { runPaced } from '#platform/process';
import { decodeBase64 } from '../files/base64.js';
import { findSerializedData } from '../incoming-json/large-data.js';

const MAX_FILES = 50;
const MAX_BLOCKS = 10_000;

const tooManyBlocks = (): Problem =>
  new Problem('too_large', `The MCP server's result holds over ${MAX_BLOCKS} blocks.`);

const toMimeType = (value: unknown): string | undefined =>
  typeof value === 'string' && /^[\x20-\x7e]{1,200}$/.test(value) ? value : undefined;

const fileShape = { mimeType: z.unknown().optional(), text: z.string().optional() };

const blockSchema = z.object({
  ...fileShape,
  type: z.string(),
  data: z.string().optional(),
  uri: z.string().optional(),
  resource: z.object({ ...fileShape, blob: z.string().optional() }).optional(),
});
type Block = z.infer<typeof blockSchema>;

const resultSchema = z.object({
  content: z.array(blockSchema).optional(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().optional(),
  resultType: z.literal('complete').optional(),
});

const findText = ({ text, uri, resource }: Partial<Block>): string | [] =>
  text ?? uri ?? resource?.text ?? [];

interface BlockFile {
  mimeType?: string;
  bytes: Buffer;
}

function decodeFile(base64: string, mimeType: unknown): BlockFile {
  const { bytes, mediaType } = decodeBase64(base64);
  if (!bytes)
    throw new Problem('upstream_failed', 'The MCP server answered with a file that is not valid base64.');
  return { mimeType: toMimeType(mimeType ?? mediaType), bytes };
}

/** Takes its file, and any bad media type, out of a block. */
function takeFile(block: Block): BlockFile | undefined {
  const { data, resource } = block;
  for (const part of [block, resource])
    if (part?.mimeType !== undefined) part.mimeType = toMimeType(part.mimeType);
  if (data !== undefined) {
    delete block.data;
    delete block.resource;
    return decodeFile(data, block.mimeType);
  }
  if (!resource) return undefined;
  const { blob, mimeType, text = '' } = resource;
  delete resource.blob;
  return blob === undefined
    ? { mimeType: toMimeType(mimeType) ?? 'text/plain', bytes: Buffer.from(text) }
    : decodeFile(blob, mimeType);
}

/** Servers give a block for each row of a list, so text past the limit is kept, as one block. */
function limitBlocks(reply: unknown): unknown {
  const content = asArray(asObject(reply).content);
  if (content.length <= MAX_BLOCKS) return reply;
  const texts = content.slice(MAX_BLOCKS).map((block) => asObject(block).text);
  if (texts.some((text) => typeof text !== 'string')) throw tooManyBlocks();
  const rest = { type: 'text', text: texts.join('\n') };
  return { ...asObject(reply), content: [...content.slice(0, MAX_BLOCKS), rest] };
}

/** An MCP tool's result as ours: its text is `output`, its structured content `data`, and the rest artifacts. */
export async function toToolResult(call: RunningCall, reply: unknown): Promise<ToolResult> {
  const limited = limitBlocks(reply);
  const parsed = withBoundedErrors(resultSchema).safeParse(limited);
  if (!parsed.success)
    throw new Problem(
      'upstream_failed',
      'The MCP server answered with something that is not a finished result.',
    );
  const { structuredContent: data, isError } = parsed.data;
  // The server's own blocks, changed in place: one may have so many keys that a copy is slow.
  const content = asArray(asObject(limited).content) as Block[];
  const lines = content.flatMap(findText);
  const artifacts = [];
  const blocks: JsonObject[] = [];
  for (const block of content) {
    const file = await runPaced(call.tenant.id, () => takeFile(block));
    if (!file) blocks.push(block);
    if (!file || artifacts.length === MAX_FILES) continue;
    const name = `content-${artifacts.length + 1}.${mime.getExtension(file.mimeType ?? '') ?? 'bin'}`;
    const artifact = await call.attach({ name, contentType: file.mimeType }, file.bytes);
    artifacts.push(artifact);
    blocks.push(Object.assign(block, { artifactId: artifact.id }));
  }
  const dropped = content.length - blocks.length;
  const notes = dropped > 0 ? [`[${dropped} more files were left out: a result keeps ${MAX_FILES}.]`] : [];
  blocks.push(...notes.map((text) => ({ type: 'text', text })));
  // Servers repeat an image in their structured content, and some repeat that as text.
  const dataJson = findSerializedData(data);
  const isOnlyData =
    data !== undefined && (lines.length === 0 || (artifacts.length > 0 && isTextOfData(lines.join(), data)));
  const texts = isOnlyData ? [dataJson ?? stringifyWithoutFiles(data, artifacts)] : lines;
  const output = [...texts, ...notes].join('\n');
  const isPlain = blocks.length === 1 && isDeepStrictEqual(blocks[0], { type: 'text', text: output });
  return {
    output,
    ...(dataJson ? { dataJson } : { data }),
    content: isPlain ? undefined : blocks,
    error: isError ? { code: 'tool_error', message: output || 'The tool failed.' } : undefined,
    truncated: dropped > 0,
    isOutputComplete: true,
  };
}

const otherResultSchema = z.object({
  messages: z.array(z.object({ content: blockSchema })).optional(),
  contents: z.array(z.object({ ...fileShape, uri: z.string().optional().catch(undefined) })).optional(),
  resources: z.array(z.object({ uri: z.string() })).optional(),
  completion: z.object({ values: z.array(z.string()) }).optional(),
});

/** A prompt, a resource, a list of resources or completions: the server's result is `data`, and its text `output`. */
export function toOtherResult(
  method: string,
  { resultType, ttlMs, cacheScope, _meta, ...data }: JsonObject,
): ToolResult {
  if ([data.messages, data.contents, data.resources].some((list) => asArray(list).length > MAX_BLOCKS))
    throw tooManyBlocks();
  const { messages, contents, resources, completion } =
    withBoundedErrors(otherResultSchema).safeParse(data).data ?? {};
  const blocks = messages?.map(({ content }) => content) ?? contents ?? resources;
  const lines = blocks?.flatMap(findText) ?? completion?.values;
  if (!lines) throw new Problem('upstream_failed', `The MCP server's answer to ${method} is malformed.`);
  return { output: lines.join('\n'), data };
}
