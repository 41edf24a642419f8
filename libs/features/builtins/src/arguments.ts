import { labelSchema, Problem } from '#shared/contracts';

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
