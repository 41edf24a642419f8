import { messageOf, type DialectName, type ToolExport } from '#contracts';
import { anthropic } from './anthropic.js';
import type { Dialect, ExportedTool } from './dialect.js';
import { gemini } from './gemini.js';
import { aliasOf } from './names.js';
import { openAiChat, openAiResponses } from './openai.js';
import { exportedSchema } from './schemas.js';
import { wasp } from './wasp.js';

export const DIALECTS: Record<DialectName, Dialect> = {
  openai: openAiChat,
  'openai-responses': openAiResponses,
  anthropic,
  gemini,
  wasp,
};

type Listed = ExportedTool & { unavailable?: string };

export function descriptionOf({ description, unavailable }: Listed): string {
  return unavailable ? `Unavailable: ${unavailable} ${description}` : description;
}

/** A provider refuses a whole request for one bad schema, so a broken tool is left out and named. */
export function exportTools(format: DialectName, tools: Listed[]): Omit<ToolExport, 'nextCursor'> {
  const dialect = DIALECTS[format];
  const items: unknown[] = [];
  const omitted: ToolExport['omitted'] = [];
  for (const tool of tools) {
    try {
      const inputSchema = exportedSchema(tool.inputSchema);
      items.push(
        dialect.describe({ name: aliasOf(tool.name), description: descriptionOf(tool), inputSchema }),
      );
    } catch (error) {
      omitted.push({ name: tool.name, reason: messageOf(error) });
    }
  }
  return { items, omitted, prompt: dialect.prompt?.(items) };
}
