import { asObject } from '#shared/contracts';

const PREFERRED_TYPES = [/^application\/json\b/i, /[/+]json\b/i, /form-urlencoded/i, /form-data/i, /./];

/** Which of the types in a `content` is used. */
export function preferredType(content: unknown): string | undefined {
  const types = Object.keys(asObject(content));
  return PREFERRED_TYPES.map((pattern) => types.find((type) => pattern.test(type))).find(Boolean);
}

export const isJsonType = (type: string): boolean => /[/+]json\b/i.test(type);
export const isMultipartType = (type: string): boolean => /^multipart\/form-data/i.test(type);
export const isFormType = (type: string): boolean => /form-(data|urlencoded)/i.test(type);
