import { z } from 'zod';
import type { RunningCall, Runtime, ToolResult } from '#execution/calls';
import type { Config } from '#platform/config';
import type { JsonObject, Tool } from '#shared/contracts';

export interface BuiltinDefinition<Input extends z.ZodObject> extends Omit<
  Tool,
  'id' | 'inputSchema' | 'binding' | 'lane'
> {
  name: string;
  /** Becomes the JSON Schema that arguments are checked against, so use nothing JSON Schema cannot say. */
  input: Input;
  lane?: Tool['lane'];
}

export interface BuiltinCall<Args> extends Omit<RunningCall, 'args'> {
  args: Args & JsonObject;
}

/** The call that a built-in with this input receives. */
export type CallOf<Input extends z.ZodObject> = BuiltinCall<z.output<Input>>;

/** The parts of a built-in's definition that come from the operator's settings. */
export type OperatorSettings = Pick<Tool, 'secrets' | 'unavailable' | 'timeoutMs' | 'maxOutputChars'>;

export interface BuiltinClass {
  tool: Tool;
  readSettings?(config: Config): OperatorSettings;
  new (...dependencies: never[]): Runtime;
}

export function defineTool<Input extends z.ZodObject>({
  name,
  input,
  lane = 'in-process',
  ...rest
}: BuiltinDefinition<Input>): Tool {
  const { $schema, ...inputSchema } = z.toJSONSchema(input, { io: 'input' });
  return { ...rest, id: name, lane, inputSchema, binding: { runtime: `builtin:${name}` } };
}

export function failed(code: string, message: string): ToolResult {
  return { output: message, error: { code, message } };
}
