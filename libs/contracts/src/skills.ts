import { z } from 'zod';
import type { JsonObject } from './common.js';
import { tierSchema, type Lane, type Tier } from './tiers.js';

/** A skill's files by relative path. */
export type Bundle = ReadonlyMap<string, Uint8Array>;

/** Names the runtime that runs a tool; the rest is that runtime's own business. */
export interface Binding {
  runtime: string;
}

export interface Tool {
  /** Its name within the skill. */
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
  /** What an MCP server said of its tool, passed on unchanged and never trusted. */
  title?: string;
  annotations?: JsonObject;
  /** Free of effects, so that it may be started again. Built-ins only. */
  pure?: boolean;
  timeoutMs?: number;
  /** The most that a caller may ask for. */
  maxTimeoutMs?: number;
  /** The argument, in seconds, by which a caller may also set the timeout. */
  timeoutArgument?: string;
  maxOutputChars?: number;
  /** Why it cannot be called. */
  unavailable?: string;
}

export interface DeclaredSecret {
  name: string;
  /** The hosts written in the skill's files, which a secret set without hosts is bound to. */
  hosts: string[];
}

/** What every format is read into. It is stored as JSON, so fields may be added but never changed. */
export interface Skill {
  name: string;
  version: string;
  format: string;
  description: string;
  tools: Tool[];
  secrets: DeclaredSecret[];
  /** Calls in a rolling hour, across its tools. */
  perHour?: number;
  brand?: { name: string; icon?: string; color?: string };
  categories?: string[];
  triggerPhrases?: string[];
  warnings: string[];
}

export const skillFilesSchema = z.strictObject({ files: z.record(z.string(), z.string()) });

export const installedSkillSchema = z.object({
  name: z.string(),
  version: z.string(),
  digest: z.string().describe('SHA-256 of its files.'),
  format: z.string(),
  description: z.string(),
  tools: z.array(z.object({ name: z.string(), tier: tierSchema })),
  secrets: z.array(z.object({ name: z.string(), hosts: z.array(z.string()) })),
  warnings: z.array(z.string()),
});
export type InstalledSkill = z.infer<typeof installedSkillSchema>;
