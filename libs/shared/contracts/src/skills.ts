import type { JsonObject } from './common.js';
import type { Lane, Tier } from './tiers.js';
import { normalizeToolName } from './tools.js';

/** A skill's files by relative path. */
export type Bundle = ReadonlyMap<string, Uint8Array>;

/** Names the runtime that runs a tool; the rest is that runtime's own business. */
export interface Binding {
  runtime: string;
}

export interface Tool {
  /** The tool's name within the skill. */
  id: string;
  description: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  tier: Tier;
  lane: Lane;
  binding: Binding;
  /** Held for approval. A policy rule can waive `default`, but not `always`. */
  asks?: 'default' | 'always';
  readOnly?: boolean;
  /** What an MCP server said of its tool, passed on unchanged. Only a policy's conditions act on it. */
  title?: string;
  annotations?: JsonObject;
  /** Passed to MCP clients as the server gave it: a tool's `icons` and `_meta`, or a prompt's whole definition. */
  mcpMetadata?: JsonObject;
  /** It has no effects and reaches nothing outside, so a call may be started again. Built-ins only. */
  pure?: boolean;
  /** Keeps its own progress, so that it can wait for child calls and be started again without repeating anything. */
  resumable?: boolean;
  needsModel?: boolean;
  /** Another name that a built-in answers to. It is not listed, and rules do not know it. */
  alias?: string;
  /** The secrets that a built-in cannot do without. */
  secrets?: DeclaredSecret[];
  timeoutMs?: number;
  /** The most that a caller may ask for, where that is more than the setting allows. */
  maxTimeoutMs?: number;
  /** The argument, in seconds, by which a caller may also set the timeout. */
  timeoutArgument?: string;
  /** The argument that names the instance in which a user's calls run, one at a time. */
  instanceArgument?: string;
  /** The note for a result, if the call gave arguments that its action does not use. Built-ins only. */
  noteUnusedArguments?: (args: JsonObject) => string | undefined;
  /** The least time from one accepted call of the tenant to the next. */
  cooldownMs?: number;
  maxOutputChars?: number;
  /** The reason why the tool cannot be called. */
  unavailable?: string;
}

export interface DeclaredSecret {
  name: string;
  /** The hosts written in the skill's files, which a secret set without hosts is bound to. */
  hosts: string[];
  /** The skill's tools may be called while the secret is unset. */
  optional?: boolean;
  /** The skill's code has a default for the secret. */
  hasDefault?: boolean;
}

/** Tools of the skill, by id, to be called in order. */
export interface Flow {
  id: string;
  description: string;
  steps: { tool: string }[];
}

/** A tool or flow of the skill, by id, that its author wants run on a cron schedule. */
export interface Cron {
  id: string;
  schedule: string;
  tool?: string;
  flow?: string;
}

/** Asks a runtime to complete the skill at install time, for what only running it can tell. */
export interface Discovery {
  lane: Lane;
  binding: Binding;
  /** The tools can change while the files do not, so every install repeats the discovery. */
  volatile?: boolean;
  /** The skill works without the discovery, so it is installed even where no sandbox is available. */
  optional?: boolean;
}

/** The common model of all formats. Stored as JSON, so fields may be added but never changed. */
export interface Skill {
  name: string;
  /** The name that the files give today, if an earlier loader installed the skill under another name. */
  preferredName?: string;
  /** The name that the first loader made of the same title, if that differs. */
  formerName?: string;
  version: string;
  format: string;
  description: string;
  tools: Tool[];
  /** An MCP server's prompts, and its requests for resources and completions. Callable by name, but not listed. */
  unlistedTools?: Tool[];
  /** What an MCP server listed at install. */
  resources?: { uri: string; name: string }[];
  resourceTemplates?: { uriTemplate: string; name: string }[];
  /** What an MCP server told its clients at install about how to use it. */
  serverInstructions?: string;
  /** The installed version of each package that a stdio MCP server's files name. */
  packageVersions?: Record<string, string>;
  secrets: DeclaredSecret[];
  /** Calls in a rolling hour, across its tools. */
  perHour?: number;
  brand?: { name: string; icon?: string; color?: string };
  categories?: string[];
  triggerPhrases?: string[];
  /** The permissions that the author declared, in FERAL's terms. */
  permissions?: string[];
  /** If set, the only hosts that its calls may reach, whatever policy allows. */
  onlyHosts?: string[];
  /** The `host:port` addresses that its code asks to open with a socket. */
  tcp?: string[];
  flows?: Flow[];
  crons?: Cron[];
  discovery?: Discovery;
  warnings: string[];
}

export const SKILL_NAME = /^\w[\w.-]{0,127}$/;

/** The name that callers use. */
export function publicName(skill: Skill, tool: Tool): string {
  const isNamesake = skill.tools.length === 1 && normalizeToolName(tool.id) === normalizeToolName(skill.name);
  return isNamesake ? tool.id : `${skill.name}__${tool.id}`;
}

/** The binding that runs the skill's own code, if any. An Agent Skill's scripts need no discovery. */
export function findCodeBinding({ discovery, tools }: Skill): Binding | undefined {
  return [discovery, ...tools].find((part) => part?.lane === 'sandbox')?.binding;
}

export const runsCode = (skill: Skill): boolean => findCodeBinding(skill) !== undefined;

export function callableTools({ tools, unlistedTools = [] }: Skill): Tool[] {
  return [...tools, ...unlistedTools];
}
