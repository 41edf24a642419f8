import {
  asArray,
  asObject,
  authAlternatives,
  type Bundle,
  type HttpBinding,
  type HttpParameter,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { loadSkill } from './load.js';
import { withoutFlowDefaults } from './sequence.js';
import { addWrittenCooldown } from './wasp.js';

/** Raise a format's number when its loader is fixed, and versions that are installed already are read again. */
const LOADER_VERSIONS: Record<string, number> = {
  openapi: 4,
  'agent-skill': 3,
  feral: 5,
  'feral-python': 3,
  'feral-wasm': 2,
  fliiq: 2,
  mcp: 2,
  owliabot: 2,
  sequence: 2,
  wasp: 3,
};

export const findLoaderVersion = ({ format }: Skill): number => LOADER_VERSIONS[format] ?? 1;

/** The first loader stored this reason in place of a schema that it could not compile. */
const DISCARDED_SCHEMA = /^Its input schema is broken: (?!can't resolve reference|.* leads nowhere)/;

const parameterKey = (parameter: HttpParameter): string => JSON.stringify([parameter.in, parameter.name]);

/**
 * The fresh binding, with the arguments that only the stored one has. Undefined if an argument would change its
 * meaning. Credentials stay as they are, since other scopes would need a new OAuth connection.
 */
function mergeHttpBindings(stored: HttpBinding, fresh: HttpBinding): HttpBinding | undefined {
  const [before, after] = [stored.argumentsIn, fresh.argumentsIn];
  const binding = { ...fresh, auth: stored.auth, security: stored.security };
  if (typeof before !== 'object' || typeof after !== 'object') return before === after ? binding : undefined;
  if (before.body && before.body.argument !== after.body?.argument) return undefined;
  const places = new Map(after.parameters.map((parameter) => [parameter.argument, parameterKey(parameter)]));
  const isMoved = (parameter: HttpParameter): boolean =>
    (places.get(parameter.argument) ?? parameterKey(parameter)) !== parameterKey(parameter);
  if (before.parameters.some(isMoved)) return undefined;
  const dropped = before.parameters.filter(({ argument }) => !places.has(argument));
  return { ...binding, argumentsIn: { ...after, parameters: [...after.parameters, ...dropped] } };
}

/** A call that the stored tool took is still taken: no argument goes, and none becomes required. */
function mergeTools(stored: Tool, fresh: Tool | undefined): Tool {
  if (!fresh || fresh.unavailable || fresh.binding.runtime !== stored.binding.runtime) return stored;
  // Running the skill may have shown that a tool cannot work, which its files do not say.
  if (stored.unavailable && fresh.binding.runtime !== 'http' && !DISCARDED_SCHEMA.test(stored.unavailable))
    return stored;
  const { description, inputSchema } = fresh;
  if (stored.unavailable)
    return { ...stored, description, inputSchema, binding: fresh.binding, unavailable: undefined };
  const binding =
    fresh.binding.runtime === 'http'
      ? mergeHttpBindings(stored.binding as HttpBinding, fresh.binding as HttpBinding)
      : fresh.binding;
  if (!binding) return stored;
  const wasRequired = new Set(asArray(stored.inputSchema.required));
  return {
    ...stored,
    description,
    binding,
    inputSchema: {
      ...inputSchema,
      properties: { ...asObject(stored.inputSchema.properties), ...asObject(inputSchema.properties) },
      required: asArray(inputSchema.required).filter((name) => wasRequired.has(name)),
    },
  };
}

/**
 * For a skill that was completed by running its code. A tool whose schema was discarded gets the schema in
 * the files. With no schema there, the tool takes any arguments, and its own code checks them.
 */
function restoreDiscarded(stored: Skill, files: Bundle): Tool[] {
  const isDiscarded = ({ unavailable = '' }: Tool): boolean => DISCARDED_SCHEMA.test(unavailable);
  if (!stored.tools.some(isDiscarded)) return stored.tools;
  const written = new Map(
    loadSkill(files, stored.name).skill.tools.map((tool) => [tool.id, tool.inputSchema]),
  );
  return stored.tools.map((tool) =>
    isDiscarded(tool)
      ? { ...tool, inputSchema: written.get(tool.id) ?? tool.inputSchema, unavailable: undefined }
      : tool,
  );
}

/** Such a tool stays unavailable, since a skill keeps the secrets that an admin accepted. */
function needsUndeclaredSecret({ secrets }: Skill, tool: Tool | undefined): boolean {
  if (tool?.binding.runtime !== 'http') return false;
  return !authAlternatives(tool.binding as HttpBinding).some((needed) =>
    needed.every(({ secret }) => secrets.some(({ name }) => name === secret)),
  );
}

/** The stored skill with these tools, and without the warnings about those that work now. */
function withTools(stored: Skill, tools: Tool[]): Skill {
  const repaired = new Set(
    stored.tools.flatMap(({ id, unavailable }, index) =>
      unavailable && !tools[index]?.unavailable ? id : [],
    ),
  );
  // A warning about a tool starts with its id.
  const warnings = stored.warnings.filter((warning) => !repaired.has(warning.split(/[ :]/, 1)[0] ?? ''));
  return { ...stored, tools, warnings };
}

/** An instruction skill's tools come from its files alone. A new `run` needs the rights to `shell`, so it widens nothing. */
function rereadInstructions(stored: Skill, files: Bundle): Skill {
  const fresh = loadSkill(files, stored.name).skill;
  if (fresh.format !== stored.format) return stored;
  const tools = new Map(fresh.tools.map((tool) => [tool.id, tool]));
  for (const tool of stored.tools) {
    const merged = mergeTools(tool, tools.get(tool.id));
    // The description of `run` is not read from the files, so there is nothing in it to fix.
    tools.set(tool.id, tool.id === 'run' ? { ...merged, description: tool.description } : merged);
  }
  return { ...stored, tools: [...tools.values()] };
}

/**
 * A stored skill with the fixes of today's loader. What an admin accepted stays: its name, its tools and their tiers,
 * its secrets and its hosts. Tools that were found by running it, or pinned from an MCP server, stay whole.
 */
export function rereadSkill({ stored: given, files }: { stored: Skill; files: Bundle }): Skill {
  const stored = withoutFlowDefaults(given);
  if (stored.format === 'agent-skill') return rereadInstructions(stored, files);
  if (stored.discovery) {
    const tools = restoreDiscarded(stored, files);
    return withTools(stored, stored.format === 'wasp' ? addWrittenCooldown(tools, files) : tools);
  }
  const fresh = loadSkill(files, stored.name).skill;
  if (fresh.format !== stored.format) return stored;
  const freshTools = new Map(fresh.tools.map((tool) => [tool.id, tool]));
  const merged = withTools(
    stored,
    stored.tools.map((tool) => {
      const freshTool = freshTools.get(tool.id);
      return tool.unavailable && needsUndeclaredSecret(stored, freshTool)
        ? tool
        : mergeTools(tool, freshTool);
    }),
  );
  const warnings = [...new Set([...merged.warnings, ...fresh.warnings])];
  return { ...merged, preferredName: fresh.preferredName, warnings };
}
