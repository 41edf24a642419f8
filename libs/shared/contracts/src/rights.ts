import type { NewKey } from './keys.js';
import type { Rights } from './principal.js';
import { Problem } from './problem.js';
import { isAbove } from './tiers.js';
import { compileToolGlob, matchesToolGlob, normalizedToolNames, type ToolRef } from './tools.js';

export function mayUseTool({ tools }: Rights, tool: ToolRef): boolean {
  return tools === null || tools.some((glob) => matchesToolGlob(glob, tool));
}

/** `mayUseTool` for each of another key's globs. Compiling a glob costs far more than matching it, so it is done once. */
export function coversGlobs({ tools }: Pick<Rights, 'tools'>, globs: string[]): boolean {
  if (tools === null) return true;
  const matchers = tools.map(compileToolGlob);
  return globs.map(normalizedToolNames).every((names) => matchers.some((matches) => matches(names)));
}

/** The end user that a request acts for: the key's own if it is fixed to one. */
export function resolveEndUser(principal: Rights, named: string | null | undefined): string | null {
  if (principal.user !== null && named != null && named !== principal.user) {
    throw new Problem('forbidden', `This key is fixed to the user "${principal.user}".`);
  }
  return principal.user ?? named ?? null;
}

/** Fills in a new key's omitted rights. The new key never has more rights than its maker. */
export function narrowRights(maker: Rights, key: NewKey): NewKey {
  const refuse = (what: string): never => {
    throw new Problem('forbidden', `A new key cannot have ${what} than the key that makes it.`);
  };
  const defaultMaxTier =
    key.role === 'agent' && isAbove(maker.maxTier, 'CONTROLLED') ? 'CONTROLLED' : maker.maxTier;
  const {
    maxTier = defaultMaxTier,
    tools = maker.tools ?? undefined,
    expiresAt = maker.expiresAt?.toISOString(),
  } = key;
  if (isAbove(maxTier, maker.maxTier)) refuse('a higher maxTier');
  if (tools && !coversGlobs(maker, tools)) refuse('more tools');
  if (maker.expiresAt && new Date(expiresAt ?? 0) > maker.expiresAt) refuse('a later expiry');
  return { ...key, maxTier, tools, expiresAt, user: resolveEndUser(maker, key.user) ?? undefined };
}
