import type { z } from 'zod';
import { labelSchema, Problem, type JsonObject } from '#shared/contracts';

/** For an argument that only some of a tool's actions need, which its schema therefore cannot require. */
export function requireArgument<Value>(argument: string, value: Value | undefined): Value {
  if (value === undefined || value === '')
    throw new Problem('invalid_arguments', `${argument}: is required for this action.`);
  return value;
}

export function requireLabel(argument: string, value: string | undefined): string {
  const parsed = labelSchema.safeParse(value?.trim());
  if (!parsed.success) throw new Problem('invalid_arguments', `${argument}: is required, as one short line.`);
  return parsed.data;
}

/** Models fill the arguments that they do not need with such values. */
export const isEmpty = (value: unknown): boolean =>
  value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

/** A note that names the arguments which were given and are not among `used`. A default counts as not given. */
export function noteUnusedArguments<Name extends string>(
  input: { shape: Record<Name, z.ZodType> },
  args: JsonObject,
  used: readonly NoInfer<Name>[],
): string | undefined {
  const unused = (Object.keys(input.shape) as Name[]).filter(
    (name) =>
      name !== 'action' &&
      !used.includes(name) &&
      !isEmpty(args[name]) &&
      args[name] !== input.shape[name].safeParse(undefined).data,
  );
  return unused.length > 0 ? `This action does not use, and so ignored: ${unused.join(', ')}.` : undefined;
}
