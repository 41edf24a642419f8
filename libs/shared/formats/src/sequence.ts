import { z } from 'zod';
import {
  jsonObjectSchema,
  asArray,
  asObject,
  findInexactNumber,
  INEXACT_NUMBER,
  markRoundedIntegers,
  sequenceStepSchema,
  type Bundle,
  type Flow,
  type JsonObject,
  type SequenceBinding,
  type SequenceStep,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { nameSchema, readJson, readText, validateDocument, versionSchema } from './reading/documents.js';
import { badFile, findFile } from './reading/files.js';
import { listIgnoredSettings } from './reading/ignored-settings.js';

export const SEQUENCE_FILE = 'sequence.json';

const sequenceSchema = z.object({
  name: nameSchema,
  version: versionSchema.default('1.0.0'),
  description: z.string(),
  inputSchema: jsonObjectSchema.default({ type: 'object', properties: {} }),
  steps: z.array(sequenceStepSchema).min(1).max(50),
});

function sequenceTool(id: string, description: string, inputSchema: JsonObject, steps: SequenceStep[]): Tool {
  const binding: SequenceBinding = { runtime: 'sequence', steps };
  return { id, description, inputSchema, tier: 'CONTROLLED', lane: 'in-process', resumable: true, binding };
}

export function loadSequence(files: Bundle): Skill | undefined {
  const file = findFile(files, SEQUENCE_FILE);
  if (!file) return undefined;
  const document = readJson(file);
  const { name, version, description, inputSchema, steps } = validateDocument(document, sequenceSchema);
  const inexact = findInexactNumber(asObject(JSON.parse(markRoundedIntegers(readText(file)))).steps);
  if (inexact) throw badFile(file.path, `steps.${inexact.join('.')}: ${INEXACT_NUMBER}.`);
  for (const [index, { args }] of steps.entries()) {
    for (const [argument, source] of Object.entries(args)) {
      const refuse = (cause: string): Error =>
        badFile(file.path, `steps.${index}.args.${argument}: ${cause}`);
      if ('step' in source && source.step >= index) throw refuse('must come from an earlier step.');
      if ('param' in source && !Object.hasOwn(asObject(inputSchema.properties), source.param))
        throw refuse(`inputSchema has no "${source.param}".`);
    }
  }
  return {
    name,
    version,
    format: 'sequence',
    description,
    tools: [sequenceTool(name, description, inputSchema, steps)],
    secrets: [],
    warnings: listIgnoredSettings(document, sequenceSchema),
  };
}

/**
 * Each step applies its own defaults. A default of the flow would be sent to every step, so it stays only where a
 * step cannot do without it.
 */
function withoutDefaults(schema: JsonObject): JsonObject {
  const required = new Set(asArray(schema.required));
  const properties = Object.entries(asObject(schema.properties)).map(([name, property]) => {
    const { default: fallback, ...rest } = asObject(property);
    return [name, required.has(name) ? property : rest] as const;
  });
  return { ...schema, properties: Object.fromEntries(properties) };
}

/** For a stored skill, whose flows an earlier loader may have given their steps' defaults. */
export function withoutFlowDefaults(skill: Skill): Skill {
  if (!skill.flows?.length) return skill;
  const tools = skill.tools.map((tool) =>
    tool.binding.runtime === 'sequence' ? { ...tool, inputSchema: withoutDefaults(tool.inputSchema) } : tool,
  );
  return { ...skill, tools };
}

/** A flow takes the arguments of all its steps, and hands each step those that it declares. */
function flowTool({ name, tools }: Skill, { id, description, steps }: Flow): Tool {
  const schemas = steps.map((step) => tools.find((tool) => tool.id === step.tool)?.inputSchema);
  const properties = schemas.map((schema) => asObject(schema?.properties));
  const inputSchema = withoutDefaults({
    type: 'object',
    properties: Object.assign({}, ...properties) as JsonObject,
    required: [...new Set(schemas.flatMap((schema) => (schema?.required ?? []) as string[]))],
  });
  const calls = steps.map(({ tool }, index) => ({
    tool: `${name}__${tool}`,
    args: Object.fromEntries(Object.keys(properties[index] ?? {}).map((param) => [param, { param }])),
  }));
  const missing = steps.find((step) => !tools.some((tool) => tool.id === step.tool && !tool.unavailable));
  const unavailable = missing && `Its step ${missing.tool} is not an available endpoint of the skill.`;
  return {
    ...sequenceTool(
      id,
      description || `Runs ${steps.map(({ tool }) => tool).join(', then ')}.`,
      inputSchema,
      calls,
    ),
    unavailable,
  };
}

/** Offers each of a skill's flows as a tool. */
export function withFlowTools(skill: Skill): Skill {
  const [tools, warnings] = [[...skill.tools], [...skill.warnings]];
  for (const flow of skill.flows ?? []) {
    if (flow.steps.length === 0) warnings.push(`The flow ${flow.id} is left out: it has no steps.`);
    else if (skill.tools.some(({ id }) => id === flow.id))
      warnings.push(`The flow ${flow.id} is left out: an endpoint has the same id.`);
    else tools.push(flowTool(skill, flow));
  }
  return { ...skill, tools, warnings };
}
