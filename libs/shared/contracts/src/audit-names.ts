import type { AuditSearch } from './audit.js';
import { FINAL_STATUSES } from './calls.js';
import { findActorKey } from './principal.js';
import { unknownNameWarning } from './warnings.js';

const toActions = <Noun extends string, const Verb extends string>(
  noun: Noun,
  ...verbs: Verb[]
): `${Noun}.${Verb}`[] => verbs.map((verb) => `${noun}.${verb}` as const);

/** Chains are kept for ever, so an action stays here when it is no longer recorded. */
const AUDIT_ACTIONS = [
  ...toActions('agent', 'created', 'updated'),
  ...toActions('call', 'accepted', 'held', 'refused', 'rehearsed', 'approved', 'cancel_requested'),
  ...toActions('call', ...FINAL_STATUSES),
  ...toActions('draft', 'created', 'approved', 'rejected'),
  ...toActions('file', 'read', 'written', 'deleted', 'refused'),
  ...toActions('instance', 'ended'),
  ...toActions('key', 'created', 'updated', 'revoked'),
  ...toActions('marketplace', 'accepted', 'unpinned'),
  ...toActions('master_key', 'rotated'),
  ...toActions('model', 'set', 'removed'),
  ...toActions('oauth', 'connected', 'disconnected'),
  ...toActions('person', 'created', 'updated', 'disabled', 'enabled'),
  ...toActions('policy', 'updated'),
  ...toActions('registry', 'key_registered', 'submitted', 'approved', 'rejected', 'quarantined'),
  ...toActions('schedule', 'created', 'updated', 'paused', 'resumed', 'triggered', 'deleted'),
  ...toActions('secret', 'set', 'deleted'),
  ...toActions('session', 'opened'),
  ...toActions('skill', 'installed', 'updated', 'rolled_back', 'removed'),
  ...toActions('sso', 'set', 'removed'),
  ...toActions('tenant', 'created', 'updated', 'deleted'),
  ...toActions('user', 'deleted'),
  ...toActions('webhook', 'created', 'updated', 'tested', 'deleted'),
];
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

const ACTORS_WITHOUT_KEY = [
  'environment',
  'folder',
  'gateway',
  'installer',
  'learning',
  'oauth',
  'operator',
  'scheduler',
  'sso',
  'sweeper',
  'worker',
];

/** Warns of filters that no entry of Skillyard's can match. */
export function checkAuditSearch({ action, actor }: Pick<AuditSearch, 'action' | 'actor'>): string[] {
  const warnings: string[] = [];
  if (action && !AUDIT_ACTIONS.some((known) => known === action))
    warnings.push(unknownNameWarning('action', action, 'audit action', AUDIT_ACTIONS, 'nothing is found'));
  if (actor && !findActorKey(actor) && !ACTORS_WITHOUT_KEY.includes(actor))
    warnings.push(
      `actor: "${actor}" matches no actor, so nothing is found. An actor is "key:" and a key's id in lower case, or one of: ${ACTORS_WITHOUT_KEY.join(', ')}.`,
    );
  return warnings;
}
