import { asArray, asObject, type DraftInfo, type JsonObject } from '#shared/contracts';

/** A draft in the shape of a FERAL manifest, with our own fields beside it. */
export function toManifest({ id, name, tools, ...rest }: DraftInfo): JsonObject {
  const endpoints = tools.map(({ id, description, inputSchema }) => {
    const required = new Set(asArray(inputSchema.required));
    const params = Object.entries(asObject(inputSchema.properties)).map(([name, schema]) => ({
      ...asObject(schema),
      name,
      required: required.has(name),
    }));
    return { id, description, params };
  });
  return { skill_id: name, draft_id: id, brand: { name }, endpoints, ...rest };
}
