import type { z } from 'zod';
import { invalid, withBoundedErrors, toFieldIssues, type JsonObject } from '#shared/contracts';
import type { Image } from './images.js';

export interface ExportedTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

/** A call as the model wrote it. */
export interface WrittenCall {
  /** The provider's id for the call, which the result must carry. */
  id?: string;
  name: string;
  /** An object, or its JSON text. */
  args: unknown;
  /** The reason why the call could not be parsed. */
  flaw?: string;
}

export interface Answer {
  call: WrittenCall;
  text: string;
  isError: boolean;
  images: Image[];
}

/** A model's reply, read. */
export interface ParsedReply {
  /** Steps run one after another; the calls of a step run at once. */
  steps: WrittenCall[][];
  /** The reply without its calls, where they are written in its text. */
  text?: string;
  /** Whether results hold images unless the turn says otherwise. */
  showsImages: boolean;
  messagesFor(answers: Answer[]): unknown[];
}

export interface Dialect {
  /** Gets a name and a schema that are already portable. */
  describe(tool: ExportedTool): unknown;
  read(message: unknown): ParsedReply;
  /** How this dialect's models write a call, if not as a name and JSON arguments. */
  describeCall?: (tool: string, args: JsonObject) => string;
  prompt?(items: unknown[]): string;
}

export function parseMessage<Shape>(what: string, schema: z.ZodType<Shape>, message: unknown): Shape {
  const parsed = withBoundedErrors(schema).safeParse(message);
  if (parsed.success) return parsed.data;
  throw invalid('invalid_request', `The message is not ${what}`, toFieldIssues(parsed.error));
}
