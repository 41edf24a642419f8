import {
  errorMessage,
  narrowRights,
  type Key,
  type KeyPatch,
  type NewAppliedItem,
  type NewKey,
  type Rights,
  type WarningList,
} from '#shared/contracts';
import type { Skillyard } from '#shared/sdk';
import { describeFields, pairEntriesWithItems, toSet, type PlanContext, type Step } from '../plan-context.js';
import type { Written } from '../schema.js';
import { toFingerprint, toVariableName, VariableNames } from '../variables.js';

/** A key that a policy may name. A key that is still to be made gets its id when its step runs. */
export interface NamedKey {
  name: string;
  id?: string;
}

const FULL_RIGHTS: Rights = {
  role: 'admin',
  maxTier: 'PRIVILEGED',
  tools: null,
  user: null,
  expiresAt: null,
};

const hasExpired = ({ expiresAt }: { expiresAt?: string | null }): boolean =>
  Boolean(expiresAt) && Date.parse(expiresAt ?? '') <= Date.now();

export async function listWorkingKeys(client: Skillyard): Promise<Key[]> {
  return (await client.list('/v1/keys')).filter((key) => !key.revokedAt && !hasExpired(key));
}

/** Grants, and the keys of sub-agents and of skills' crons, come and go by themselves. */
const isIssuedByAdmin = ({ parentId, clientId, createdBy, name }: Key): boolean =>
  !parentId && !clientId && !(createdBy === null && name.startsWith('crons of '));

const toItem = ({ name, id }: Key): NewAppliedItem => ({ kind: 'key', name, id });

function toPatch({ maxTier, tools, expiresAt }: Key | NewKey): KeyPatch {
  return {
    maxTier,
    tools: tools ? toSet(tools) : null,
    expiresAt: expiresAt ? new Date(expiresAt).toISOString() : null,
  };
}

const isSameHolder = (entry: NewKey, key: Key): boolean =>
  entry.name === key.name && entry.role === key.role && (entry.user ?? null) === key.user;

function readOwnRights({ me }: PlanContext, keys: Key[]): Rights {
  const own = keys.find(({ id }) => id === me.keyId);
  const expiresAt = own?.expiresAt ? new Date(own.expiresAt) : null;
  return { ...FULL_RIGHTS, maxTier: me.maxTier, tools: own?.tools ?? null, expiresAt };
}

function createKey(planning: PlanContext, body: NewKey, named: NamedKey, variable: string): Step {
  const { name, role, user } = body;
  return {
    action: 'create',
    kind: 'key',
    name,
    details: describeFields(undefined, { role, user, ...toPatch(body) }),
    issuesValue: true,
    async run(save) {
      const issued = await planning.create({ kind: 'key', name }, () =>
        planning.client.post('/v1/keys', { body }),
      );
      await save({ variable, value: issued.key, description: `The key "${name}" (${issued.id})` });
      await planning.record(toItem(issued));
      named.id = issued.id;
      return issued;
    },
  };
}

function checkTools(planning: PlanContext, { name, role }: NewKey, { tools, maxTier }: KeyPatch): void {
  if (!tools || !maxTier) return;
  const run = (): Promise<WarningList> =>
    planning.client.post('/v1/keys/check', { body: { role, maxTier, tools } });
  planning.warningChecks.push({ kind: 'key', name, run });
}

function revokeKey(planning: PlanContext, key: Key, details: string[] = []): Step {
  return {
    action: 'remove',
    kind: 'key',
    name: key.name,
    details,
    async run() {
      await planning.client.delete('/v1/keys/{id}', { params: { id: key.id } });
      await planning.forget(toItem(key));
    },
  };
}

/** Why an entry cannot be applied, given the keys of its name that no entry stands for. */
function findClash(
  planning: PlanContext,
  entry: NewKey,
  key: Key | undefined,
  namesakes: Key[],
): string | undefined {
  const isApplied = (other: Key): boolean => planning.isApplied(toItem(other));
  if (key) {
    const isAmbiguous = !isApplied(key) && namesakes.some((other) => isSameHolder(entry, other));
    return isAmbiguous
      ? `several keys are named "${entry.name}", so it is unclear which to change`
      : undefined;
  }
  if (namesakes.length === 0) return undefined;
  const cause = `the key "${entry.name}" exists with another role or user, and these cannot change`;
  if (!namesakes.every(isApplied)) return `${cause}. Revoke it first, or choose another name`;
  return planning.options.prune ? undefined : `${cause}. With --prune, a new key replaces it`;
}

export async function planKeys(
  planning: PlanContext,
  entries: NewKey[] = [],
): Promise<{ steps: Step[]; removals: Step[]; declared: NamedKey[]; working: Key[] }> {
  const { client, me } = planning;
  const all = await listWorkingKeys(client);
  const lost = all.filter((key) => key.id !== me.keyId && planning.isUnfinished(toItem(key), key));
  const working = all.filter((key) => !lost.includes(key));
  const isApplied = (key: Key): boolean => planning.isApplied(toItem(key));
  const ownRights = readOwnRights(planning, all);

  // An omitted right is the maker's, so a key that a limited admin made is also as the file says.
  const isAsWritten = (entry: NewKey, key: Key): boolean => {
    const { tools = ownRights.tools ?? undefined, expiresAt = ownRights.expiresAt?.toISOString() } = entry;
    return [entry, { ...entry, tools, expiresAt }].some(
      (variant) => describeFields(toPatch(key), toPatch(narrowRights(FULL_RIGHTS, variant))).length === 0,
    );
  };
  const { pairs, unpaired } = pairEntriesWithItems(
    entries,
    working.filter(isIssuedByAdmin).sort((a, b) => Number(isApplied(b)) - Number(isApplied(a))),
    [(entry, key) => isSameHolder(entry, key) && isAsWritten(entry, key), isSameHolder],
  );

  const steps = lost.map((key) =>
    revokeKey(planning, key, ['an interrupted apply made it, and may have lost its value']),
  );
  const declared: NamedKey[] = [];
  const variables = new VariableNames();
  for (const [index, entry] of entries.entries()) {
    const [key, path, { name }] = [pairs[index], ['keys', index], entry];
    const hasNamesake = entries.some(
      (other) => other !== entry && toVariableName(other.name) === toVariableName(name),
    );
    const { env } = variables.add(
      'KEY',
      name,
      hasNamesake ? toFingerprint(name, entry.role, entry.user) : null,
    );
    if (hasExpired(entry)) {
      if (key) planning.refuse([...path, 'expiresAt'], 'is in the past. To end the key now, revoke it');
      else planning.warnings.push(`The key "${name}" has expired, so it is left out.`);
      continue;
    }
    const named = { name, id: key?.id };
    declared.push(named);
    if (key && isAsWritten(entry, key)) {
      checkTools(planning, entry, key);
      continue;
    }
    const clash = findClash(
      planning,
      entry,
      key,
      unpaired.filter((other) => other.name === name),
    );
    if (clash) planning.refuse(path, clash);
    try {
      const wanted = narrowRights(ownRights, entry);
      const body = toPatch(wanted);
      checkTools(planning, entry, body);
      if (key && !key.expiresAt && !entry.expiresAt && wanted.expiresAt)
        throw new Error('the key never expires, so only an admin key that never expires can change it');
      const details = key ? describeFields(toPatch(key), body) : [];
      if (!key) steps.push({ ...createKey(planning, wanted, named, env), path });
      else if (details.length > 0) {
        const run = (): Promise<Key> => client.patch('/v1/keys/{id}', { params: { id: key.id }, body });
        steps.push({ action: 'update', kind: 'key', name, details, path, run });
      }
    } catch (error) {
      planning.refuse(path, errorMessage(error));
    }
  }

  const unwanted = unpaired.filter(isApplied);
  if (unwanted.some(({ id }) => id === me.keyId))
    planning.warnings.push(`The key "${me.name}" is not in the file. It is kept, since you are using it.`);
  const removals = unwanted.filter(({ id }) => id !== me.keyId).map((key) => revokeKey(planning, key));
  return { steps, removals, declared, working };
}

export function exportKeys(working: Key[]): Written<'keys'> {
  return working.filter(isIssuedByAdmin).map(({ name, role, maxTier, tools, user, expiresAt }) => ({
    name,
    role,
    maxTier,
    tools: tools ?? undefined,
    user: user ?? undefined,
    expiresAt: expiresAt ?? undefined,
  }));
}
