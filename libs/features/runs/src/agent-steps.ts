import { z } from 'zod';
import {
  PARSED_VALUE_BYTES,
  isJsonObject,
  measureJson,
  MIB,
  opaqueObject,
  predictionNote,
  type Artifact,
} from '#shared/contracts';
import { captionImage, type Image } from '#shared/dialects';
import type { ModelMessage } from '#execution/models';
import { mapPaced } from '#platform/process';
import type { DoneStep } from './engine.js';
import { costSchema, plannedCallSchema, planSchema } from './steps.js';

/** More than a model's context holds. A model's own count of tokens is no limit, since a tenant may run the model. */
export const MAX_CONVERSATION_BYTES = 16 * MIB;
/** Stands for the SDK's own passes over the conversation, which follow. */
const MEASURING_WEIGHT = 4;

/** A tool as a run's model knows it. */
const offeredToolSchema = z.object({
  name: z.string(),
  description: z.string(),
  /** The schema as sent, with aliases for argument names that providers refuse. */
  inputSchema: opaqueObject,
  argumentNames: z.array(z.string()),
});
export type OfferedTool = z.infer<typeof offeredToolSchema>;

/** One turn of the model, as it is stored. */
const agentStepSchema = planSchema.extend({
  ...costSchema.shape,
  calls: z.array(plannedCallSchema.extend({ id: z.string(), name: z.string() })),
  text: z.string(),
  /** The reply as it must be sent back in the next turn. */
  messages: z.array(z.custom<ModelMessage>(isJsonObject)),
  /** The reason why the reply was cut short. */
  cutBy: z.string().optional(),
  /**
   * Set on the first step and then fixed: Claude refuses earlier thinking once the tools change, and provider
   * caches miss.
   */
  tools: z.array(offeredToolSchema).optional(),
  /** Set on the first step: the globs that offered nothing. */
  warnings: z.array(z.string()).optional(),
  /** The model failed on the images of the step before, so those and all later ones are only named. */
  refusedImages: z.boolean().optional(),
});
export type AgentStep = z.infer<typeof agentStepSchema>;

/** The stored step of a run that waits out a rate limit. */
const pauseSchema = planSchema.required({ pauseMs: true });
export type Pause = z.infer<typeof pauseSchema>;

export const agentStepOrPauseSchema = z.union([agentStepSchema, pauseSchema]);

/**
 * The images that the model has accepted or has yet to see. Earlier images stay, since removing any changes
 * the prompt.
 */
export function listShownImages(steps: DoneStep<AgentStep>[]): Artifact[] {
  const refusal = steps.findIndex(({ plan }) => plan.refusedImages);
  const shown = refusal < 0 ? steps : steps.slice(0, refusal - 1);
  return shown.flatMap(({ outcomes }) => outcomes.flatMap(({ images = [] }) => images));
}

/** Not every provider takes an image in a tool's result, so images follow in a user message. */
export function writeMessages(
  { plan, outcomes }: DoneStep<AgentStep>,
  loaded: Map<string, Image>,
): ModelMessage[] {
  const content = plan.calls.map(({ id, name }, index) => {
    const { status, text = '', prediction } = outcomes[index] ?? {};
    const output = {
      type: status === 'succeeded' ? ('text' as const) : ('error-text' as const),
      value: (text || '(no output)') + predictionNote(prediction),
    };
    return { type: 'tool-result' as const, toolCallId: id, toolName: name, output };
  });
  const pictures = plan.calls.flatMap(({ name }, index) =>
    (outcomes[index]?.images ?? [])
      .flatMap(({ id }) => loaded.get(id) ?? [])
      .flatMap((image) => [
        { type: 'text' as const, text: captionImage(name, image) },
        { type: 'file' as const, mediaType: image.mediaType, data: image.base64 },
      ]),
  );
  const messages: ModelMessage[] = [...plan.messages, { role: 'tool', content }];
  return pictures.length > 0 ? [...messages, { role: 'user', content: pictures }] : messages;
}

/** The size of the tools and messages that the next turn would send, without images. */
export async function measureConversation(
  tenantId: string,
  tools: OfferedTool[],
  steps: DoneStep<AgentStep>[],
): Promise<number> {
  const parts = [...tools, ...steps.flatMap((step) => writeMessages(step, new Map()))];
  const measure = (part: unknown): number => {
    const json = JSON.stringify(part);
    return Buffer.byteLength(json) + PARSED_VALUE_BYTES * measureJson(json).values;
  };
  return (await mapPaced(tenantId, parts, measure, MEASURING_WEIGHT)).reduce((sum, bytes) => sum + bytes, 0);
}
