import { z } from 'zod';
import * as contracts from '#shared/contracts';

const PREFIX = '#/components/schemas/';

/** The contracts' `callSchema` is the component `Call`. Queries have no name: their fields become parameters. */
const SCHEMAS = new Map(
  Object.entries<unknown>(contracts).flatMap(([exported, schema]): [string, z.ZodType][] => {
    if (!(schema instanceof z.ZodType) || /(Query|Filter)Schema$/.test(exported)) return [];
    return [[exported.replace(/Schema$/, '').replace(/^oa|^./, (start) => start.toUpperCase()), schema]];
  }),
);
const NAMES = new Map<z.core.$ZodType, string>([...SCHEMAS].map(([name, schema]) => [schema, name]));

/** Zod's own `.meta({ id })` would also put references into the schemas of tools, which models read. */
class NamingRegistry extends z.core.$ZodRegistry<Record<string, unknown>> {
  override get(schema: z.core.$ZodType): Record<string, unknown> {
    const id = NAMES.get(schema);
    return { ...z.globalRegistry.get(schema), ...(id && { id }) };
  }
}

export function findReference(schema: unknown): { $ref: string } | undefined {
  const name = NAMES.get(schema as z.ZodType);
  return name ? { $ref: PREFIX + name } : undefined;
}

export function referTo(schema: z.ZodType): { $ref: string } {
  const reference = findReference(schema);
  if (!reference) throw new Error("A route's request and reply must be schemas that the contracts export.");
  return reference;
}

/** Defines each component that a part of the document refers to, and the components that those refer to. */
export function defineComponents(part: unknown, io: 'input' | 'output'): Record<string, object> {
  const names = [...JSON.stringify(part).matchAll(/"#\/components\/schemas\/(\w+)"/g)].map(
    ([, name]) => name,
  );
  const used = [...SCHEMAS].filter(([name]) => names.includes(name));
  const { $defs } = z.toJSONSchema(z.object(Object.fromEntries(used)), {
    io,
    metadata: new NamingRegistry(),
  });
  return JSON.parse(JSON.stringify($defs).replaceAll('"#/$defs/', `"${PREFIX}`)) as Record<string, object>;
}
