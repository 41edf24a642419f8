import { errorMessage, type DialectName, type ExportFormat, type ToolExport } from '#shared/contracts';
import { anthropic } from './anthropic.js';
import type { Dialect } from './dialect.js';
import { gemini } from './gemini.js';
import { toolAlias } from './names.js';
import { openAiChat, openAiResponses } from './openai.js';
import { refusingOtherFormats } from './other-formats.js';
import { exportedSchema } from './schemas.js';
import { declareTool, type DeclaredTool } from './typescript.js';
import { wasp } from './wasp.js';

export const DIALECTS: Record<DialectName, Dialect> = {
  openai: refusingOtherFormats(openAiChat, 'openai', 'openai-responses'),
  'openai-responses': refusingOtherFormats(openAiResponses, 'openai-responses'),
  anthropic: refusingOtherFormats(anthropic, 'anthropic'),
  gemini: refusingOtherFormats(gemini, 'gemini'),
  wasp,
};

type ListedTool = DeclaredTool & { unavailable?: string };

export function describeTool({ description, unavailable }: ListedTool): string {
  return unavailable ? `Unavailable: ${unavailable} ${description}` : description;
}

type ExportOutcome = { item: unknown } | { omitted: ToolExport['omitted'][number] };

/** A provider refuses a whole request for one bad schema, so a broken tool is left out and named. */
export function exportTool(format: ExportFormat, tool: ListedTool): ExportOutcome {
  try {
    if (format === 'typescript')
      return {
        item: { name: tool.name, declaration: declareTool({ ...tool, description: describeTool(tool) }) },
      };
    const inputSchema = exportedSchema(tool.inputSchema);
    return {
      item: DIALECTS[format].describe({
        name: toolAlias(tool.name),
        description: describeTool(tool),
        inputSchema,
      }),
    };
  } catch (error) {
    return { omitted: { name: tool.name, reason: errorMessage(error) } };
  }
}

export function joinExports(format: ExportFormat, exports: ExportOutcome[]): Omit<ToolExport, 'nextCursor'> {
  const items = exports.flatMap((entry) => ('item' in entry ? [entry.item] : []));
  const omitted = exports.flatMap((entry) => ('omitted' in entry ? entry.omitted : []));
  return { items, omitted, prompt: format === 'typescript' ? undefined : DIALECTS[format].prompt?.(items) };
}
