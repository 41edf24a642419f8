import { z } from 'zod';
import type { RunningCall, Runtime, ToolResult } from '#execution/calls';
import type { Config } from '#platform/config';
import type { JsonObject, Tool } from '#shared/contracts';
import { noteUnusedArguments } from './arguments.js';

export interface BuiltinDefinition<Input extends z.ZodObject> extends Omit<
  Tool,
  'id' | 'inputSchema' | 'binding' | 'lane' | 'noteUnusedArguments'
> {
  name: string;
  /** Becomes the JSON Schema that arguments are checked against, so use nothing JSON Schema cannot say. */
  input: Input;
  /** `in-process` unless set. A built-in that starts a sandbox needs `sandbox`. */
  lane?: Tool['lane'];
  /** For a tool whose actions use different arguments. A result's note names any others that were given. */
  usedArguments?: (args: z.output<Input>) => readonly (keyof z.output<Input> & string)[];
}

/** The call that a built-in with this input receives. */
export interface BuiltinCall<Input extends z.ZodObject> extends Omit<RunningCall, 'args'> {
  args: z.output<Input> & JsonObject;
}

/** The parts of a built-in's definition that come from the operator's settings. */
export type ConfiguredToolFields = Pick<Tool, 'secrets' | 'unavailable' | 'timeoutMs' | 'maxOutputChars'>;

/** The static side of a built-in's class. */
export interface BuiltinClass {
  tool: Tool;
  /** Its result replaces those fields of `tool`. */
  configure?(config: Config): ConfiguredToolFields;
  new (...dependencies: never[]): Runtime;
}

export function defineTool<Input extends z.ZodObject>({
  name,
  input,
  lane = 'in-process',
  usedArguments,
  ...rest
}: BuiltinDefinition<Input>): Tool {
  const { $schema, ...inputSchema } = z.toJSONSchema(input, { io: 'input' });
  // A tool's `id` is its name within its skill. A built-in has no skill, so that is its whole name.
  const tool: Tool = { ...rest, id: name, lane, inputSchema, binding: { runtime: `builtin:${name}` } };
  if (usedArguments)
    tool.noteUnusedArguments = (args) =>
      noteUnusedArguments(input, args, usedArguments(args as z.output<Input>));
  return tool;
}

/** The result of a call that has failed with this error. */
export function failed(code: string, message: string): ToolResult {
  return { output: message, error: { code, message } };
}
