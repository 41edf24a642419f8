import { asArray, asObject } from './json-schema.js';

/**
 * The part of a tool's `data` that names the fields which hold only the start of their value.
 * `NAME.*` says that a list's items may be cut too, and `output` that the call's output is one page of more.
 */
export function markTruncated(isCut: Record<string, boolean>): { truncatedFields?: string[] } {
  const truncatedFields = Object.keys(isCut).filter((field) => isCut[field]);
  return truncatedFields.length > 0 ? { truncatedFields } : {};
}

export const listTruncatedFields = (data: unknown): unknown[] => asArray(asObject(data).truncatedFields);
