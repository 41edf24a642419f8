import { isJsonObject, asObject, type JsonObject } from '#shared/contracts';
import { asString } from './document.js';

const lastRefSegment = (ref: unknown): string => asString(ref).split('/').at(-1) ?? '';

/** Tells each choice which value of the discriminating field selects it. */
function spellOutDiscriminator(schema: JsonObject): void {
  const { propertyName, mapping } = asObject(schema.discriminator);
  const keyword = Array.isArray(schema.oneOf) ? 'oneOf' : 'anyOf';
  const branches = schema[keyword];
  if (typeof propertyName !== 'string' || !Array.isArray(branches)) return;
  const mapped = Map.groupBy(Object.entries(asObject(mapping)), ([, target]) => lastRefSegment(target));
  schema[keyword] = branches.map((branch: unknown) => {
    const name = lastRefSegment(asObject(branch).$ref);
    if (!name) return branch;
    const values = mapped.get(name)?.map(([value]) => value);
    // Without a mapping the value should be the schema's name, but many servers use another.
    const field = values ? { enum: values } : { description: `Selects this choice, usually as "${name}".` };
    return { allOf: [{ properties: { [propertyName]: field } }, branch] };
  });
}

/**
 * Rewrites, in place, what OpenAPI says with keywords of its own. This cannot wait until references are inlined,
 * which forgets their names, and keeps only the type of one that is nested too deeply.
 */
export function rewriteExtensions(document: JsonObject): void {
  const nodes = new Set<object>([document]);
  for (const node of nodes) {
    for (const child of Object.values(node) as unknown[])
      if (typeof child === 'object' && child !== null) nodes.add(child);
    if (!isJsonObject(node)) continue;
    if (node.format === 'int-or-string' || node['x-kubernetes-int-or-string'] === true) {
      node.type = ['integer', 'string'];
      delete node.format;
    }
    if (node['x-nullable'] === true) node.nullable = true;
    spellOutDiscriminator(node);
  }
}
