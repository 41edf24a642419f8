import {
  listOf,
  objectOf,
  type Bundle,
  type HttpBinding,
  type HttpParameter,
  type Skill,
  type Tool,
} from '#contracts';
import { loadSkill } from './load.js';

/** Raise a format's number when its loader is fixed, and versions that are installed already are read again. */
const LOADER_VERSIONS: Record<string, number> = { openapi: 2 };

export const loaderVersion = ({ format }: Skill): number => LOADER_VERSIONS[format] ?? 1;

const placeKey = (parameter: HttpParameter): string => JSON.stringify([parameter.in, parameter.name]);

/**
 * The fresh binding, with the arguments that only the stored one has. Undefined if an argument would change its
 * meaning. Credentials stay as they are, since other scopes would need a new OAuth connection.
 */
function mergeHttpBindings(stored: HttpBinding, fresh: HttpBinding): HttpBinding | undefined {
  const [before, after] = [stored.argumentsIn, fresh.argumentsIn];
  const binding = { ...fresh, auth: stored.auth, security: stored.security };
  if (typeof before !== 'object' || typeof after !== 'object') return before === after ? binding : undefined;
  if (before.body && before.body.argument !== after.body?.argument) return undefined;
  const places = new Map(after.parameters.map((parameter) => [parameter.argument, placeKey(parameter)]));
  const isMoved = (parameter: HttpParameter): boolean =>
    (places.get(parameter.argument) ?? placeKey(parameter)) !== placeKey(parameter);
  if (before.parameters.some(isMoved)) return undefined;
  const dropped = before.parameters.filter(({ argument }) => !places.has(argument));
  return { ...binding, argumentsIn: { ...after, parameters: [...after.parameters, ...dropped] } };
}

/** A call that the stored tool took is still taken: no argument goes, and none becomes required. */
function mergeTools(stored: Tool, fresh: Tool | undefined): Tool {
  if (!fresh || fresh.unavailable || fresh.binding.runtime !== stored.binding.runtime) return stored;
  const { description, inputSchema } = fresh;
  if (stored.unavailable)
    return { ...stored, description, inputSchema, binding: fresh.binding, unavailable: undefined };
  const binding =
    fresh.binding.runtime === 'http'
      ? mergeHttpBindings(stored.binding as HttpBinding, fresh.binding as HttpBinding)
      : fresh.binding;
  if (!binding) return stored;
  const wasRequired = new Set(listOf(stored.inputSchema.required));
  return {
    ...stored,
    description,
    binding,
    inputSchema: {
      ...inputSchema,
      properties: { ...objectOf(stored.inputSchema.properties), ...objectOf(inputSchema.properties) },
      required: listOf(inputSchema.required).filter((name) => wasRequired.has(name)),
    },
  };
}

/**
 * A stored skill with the fixes of today's loader. What an admin accepted stays: its name, its tools and their tiers,
 * its secrets and its hosts. Tools that were found by running it, or pinned from an MCP server, stay whole.
 */
export function rereadSkill({ stored, files }: { stored: Skill; files: Bundle }): Skill {
  if (stored.discovery) return stored;
  const fresh = loadSkill(files, stored.name).skill;
  if (fresh.format !== stored.format) return stored;
  const freshTools = new Map(fresh.tools.map((tool) => [tool.id, tool]));
  const tools = stored.tools.map((tool) => mergeTools(tool, freshTools.get(tool.id)));
  const repaired = new Set(
    stored.tools.flatMap(({ id, unavailable }, index) =>
      unavailable && !tools[index]?.unavailable ? id : [],
    ),
  );
  // A warning about a tool starts with its id.
  const standing = stored.warnings.filter((warning) => !repaired.has(warning.split(/[ :]/, 1)[0] ?? ''));
  const warnings = [...new Set([...standing, ...fresh.warnings])];
  return { ...stored, preferredName: fresh.preferredName, tools, warnings };
}
