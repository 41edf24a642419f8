import { posix } from 'node:path';
import {
  requireShortPath,
  type HttpBinding,
  type JsonObject,
  type Principal,
  type Tier,
  type Tool,
  type ToolRef,
} from '#shared/contracts';
import type { ConditionVariables } from './condition.js';
import { WORKSPACE } from './risk/findings.js';

/** A tool as the catalog lists it: under its public name, with the skill that it comes from, if any. */
export type ToolWithSource = Tool & Exclude<ToolRef, string> & { source?: { skill: { tcp?: string[] } } };

export interface PolicyRequest {
  principal: Principal;
  tool: ToolWithSource;
  args: JsonObject;
  user: string | null;
}

/** The fields of each variable that has fixed ones. */
export const CONDITION_FIELDS: Record<string, string[]> = {
  key: ['id', 'name', 'role', 'maxTier'],
  person: ['email', 'groups'],
  tool: ['name', 'tier', 'method', 'readOnly', 'destructive'],
};

const FILE_TOOLS = ['builtin:read_file', 'builtin:write_file'];
const READING_METHODS = ['GET', 'HEAD', 'OPTIONS'];

export const hasPath = ({ binding }: Tool): boolean => FILE_TOOLS.includes(binding.runtime);

export const hasMethod = (tool: Tool): boolean => findMethod(tool, {}) !== null;

function resolveFilePath(tool: Tool, { path }: JsonObject): string | null {
  return hasPath(tool) && typeof path === 'string' ? posix.resolve(WORKSPACE, requireShortPath(path)) : null;
}

function findMethod({ binding }: Tool, { method }: JsonObject): string | null {
  if (binding.runtime === 'http') return (binding as HttpBinding).method.toUpperCase();
  if (binding.runtime !== 'builtin:http_request') return null;
  return typeof method === 'string' ? method.toUpperCase() : 'GET';
}

/** As in MCP, a tool that says nothing of itself counts as destructive. */
function describeTool(tool: ToolWithSource, tier: Tier, args: JsonObject): ConditionVariables['tool'] {
  const method = findMethod(tool, args);
  const { readOnlyHint, destructiveHint } = tool.annotations ?? {};
  const readOnly = tool.readOnly === true || readOnlyHint === true || READING_METHODS.includes(method ?? '');
  const onlyAdds = method === 'POST' || destructiveHint === false;
  return { name: tool.name, tier, method, readOnly, destructive: !readOnly && !onlyAdds };
}

/** What a rule's condition sees. `tier` is the tool's before any rule raises it. Throws for an over-long path. */
export function buildConditionVariables(
  { principal, tool, args, user }: PolicyRequest,
  tier: Tier,
): ConditionVariables {
  const { keyId: id, name, maxTier } = principal.root ?? principal;
  const { person, role } = principal;
  // A person's name is an email, which they may have chosen themselves unless it is verified.
  const isEmailUnverified = person?.id === id && !person.emailVerified;
  return {
    args,
    user,
    path: resolveFilePath(tool, args),
    key: { id, name: isEmailUnverified ? `person-${id}` : name, role, maxTier },
    person: person && { email: person.emailVerified ? person.email : null, groups: person.groups },
    tool: describeTool(tool, tier, args),
  };
}
