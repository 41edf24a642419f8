import mime from 'mime';
import { z } from 'zod';
import type { RunningCall, ToolResult } from '#execution/calls';
import { Problem } from '#shared/contracts';
import { isTextOfData, stringifyWithoutFiles } from '#shared/dialects';
import { findSerializedData } from '../messages/large-data.js';

const MAX_FILES = 50;

const fileShape = {
  mimeType: z
    .string()
    .regex(/^[\x20-\x7e]{1,200}$/)
    .optional()
    .catch(undefined),
  text: z.string().optional(),
};
const resultSchema = z.object({
  content: z
    .array(
      z.object({
        ...fileShape,
        type: z.string(),
        data: z.string().optional(),
        uri: z.string().optional(),
        resource: z.object({ ...fileShape, blob: z.string().optional() }).optional(),
      }),
    )
    .default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().optional(),
  resultType: z.literal('complete').optional(),
});

/** An MCP tool's result as ours: its text is `output`, its structured content `data`, and the rest artifacts. */
export async function mcpResult(call: RunningCall, reply: unknown): Promise<ToolResult> {
  const parsed = resultSchema.safeParse(reply);
  if (!parsed.success)
    throw new Problem(
      'upstream_failed',
      'The MCP server answered with something that is not a finished result.',
    );
  const { content, structuredContent: data, isError } = parsed.data;
  const files = content.flatMap(({ type, data: base64, mimeType, resource }) => {
    if (base64 !== undefined) return { type, mimeType, bytes: Buffer.from(base64, 'base64') };
    if (resource?.blob !== undefined)
      return { type, mimeType: resource.mimeType, bytes: Buffer.from(resource.blob, 'base64') };
    return resource
      ? { type, mimeType: resource.mimeType ?? 'text/plain', bytes: Buffer.from(resource.text ?? '') }
      : [];
  });
  const artifacts = [];
  for (const [index, { mimeType, bytes }] of files.slice(0, MAX_FILES).entries()) {
    const name = `content-${index + 1}.${mime.getExtension(mimeType ?? '') ?? 'bin'}`;
    artifacts.push(await call.attach({ name, contentType: mimeType }, bytes));
  }
  const lines = content.flatMap(({ text, uri, resource }) => text ?? uri ?? resource?.text ?? []);
  // Servers repeat an image in their structured content, and some repeat that as text.
  const dataJson = findSerializedData(data);
  const isOnlyData =
    data !== undefined && (lines.length === 0 || (files.length > 0 && isTextOfData(lines.join(), data)));
  const output = isOnlyData ? (dataJson ?? stringifyWithoutFiles(data, artifacts)) : lines.join('\n');
  const error = isError ? { code: 'tool_error', message: output || 'The tool failed.' } : undefined;
  return { output, ...(dataJson ? { dataJson } : { data }), error, truncated: files.length > MAX_FILES };
}
