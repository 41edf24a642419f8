import { asArray, asObject, type DraftInfo, type JsonObject } from '#shared/contracts';

/** A draft in the shape of a FERAL manifest, with our own fields beside it. */
export function toManifest({ id, name, tools, ...rest }: DraftInfo): JsonObject {
  const endpoints = tools.map(({ id, description, inputSchema }) => ({
    id,
    description,
    params: Object.entries(asObject(inputSchema.properties)).map(([name, schema]) => ({
      ...asObject(schema),
      name,
      required: asArray(inputSchema.required).includes(name),
    })),
  }));
  return { skill_id: name, draft_id: id, brand: { name }, endpoints, ...rest };
}
