import { diffLines } from 'diff';
import { stringify } from 'yaml';
import { digestJson } from '#shared/audit-chain';
import { findActorKey, PLATFORM_TENANT, policySchema, type Key, type Policy } from '#shared/contracts';
import { ifUnchanged } from '#shared/sdk';
import type { ExportContext } from '../export-context.js';
import type { PlanContext, Step } from '../plan-context.js';
import type { Written } from '../schema.js';
import type { NamedKey } from './keys.js';

/** Stands for a key that is still to be made. No key has this id. */
const FUTURE_KEY = `key:${PLATFORM_TENANT}`;

function mapApprovers({ tiers, rules, redact }: Policy, replace: (entry: string) => string): Policy {
  const mapped = rules.map(({ approval, ...rule }) => ({
    ...rule,
    ...(approval && { approval: { ...approval, from: approval.from.map(replace) } }),
  }));
  // Parsing puts the fields in one order.
  return policySchema.parse({ tiers, rules: mapped, ...(redact && { redact }) });
}

/** Writes each `key:ID` as `key:NAME`, where that names no other key. */
function replaceKeyIdsWithNames(policy: Policy, working: Key[]): Policy {
  return mapApprovers(policy, (entry) => {
    const name = working.find(({ id }) => id === findActorKey(entry))?.name;
    return name && working.filter((key) => key.name === name).length === 1 ? `key:${name}` : entry;
  });
}

/** A name means the file's key before any other. The gateway refuses a name that stays ambiguous. */
function bindApprovers(policy: Policy, declared: NamedKey[], working: Key[]): Policy {
  return mapApprovers(policy, (entry) => {
    const isNamed = ({ name }: NamedKey): boolean => `key:${name}` === entry;
    const [key, another] = (declared.some(isNamed) ? declared : working).filter(isNamed);
    if (!key || another) return entry;
    return key.id ? `key:${key.id}` : FUTURE_KEY;
  });
}

function describeChanges(before: Policy, after: Policy): string[] {
  // A rule to a line, so that a changed field is shown with the rest of its rule.
  const write = ({ rules, tiers, redact }: Policy): string =>
    [
      ...rules,
      ...Object.entries(tiers).map((tier) => ({ tiers: Object.fromEntries([tier]) })),
      ...(redact ? [{ redact }] : []),
    ]
      .map((part) => stringify(part, { collectionStyle: 'flow', lineWidth: 0, aliasDuplicateObjects: false }))
      .join('');
  const lines = diffLines(write(before), write(after))
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) =>
      value
        .trimEnd()
        .split('\n')
        .map((line) => `${added ? '+' : '-'} ${line}`),
    );
  return lines.length > 0 ? lines : ['its approvers become the keys that have those names now'];
}

export async function planPolicy(
  planning: PlanContext,
  wanted: Policy | undefined,
  { declared, working }: { declared: NamedKey[]; working: Key[] },
): Promise<{ steps: Step[]; warnings: string[] }> {
  if (!wanted) return { steps: [], warnings: [] };
  const { client } = planning;
  const current = await client.get('/v1/policy');
  const bind = (): Policy => bindApprovers(wanted, declared, working);
  if (digestJson(mapApprovers(current, String)) === digestJson(bind()))
    return { steps: [], warnings: current.warnings };

  const replay = await planning.check(['policy'], () =>
    client.post('/v1/policy/test', { body: bind(), query: { limit: 1 } }),
  );
  const step: Step = {
    action: 'update',
    kind: 'policy',
    name: '',
    details: describeChanges(
      replaceKeyIdsWithNames(current, working),
      replaceKeyIdsWithNames(wanted, working),
    ),
    path: ['policy'],
    async run() {
      await client.put('/v1/policy', { body: bind(), headers: ifUnchanged(`"${current.version}"`) });
    },
  };
  return { steps: [step], warnings: replay?.warnings ?? [] };
}

export async function exportPolicy(
  { client, warnings }: ExportContext,
  working: Key[],
): Promise<Written<'policy'>> {
  const { tiers, rules, redact } = replaceKeyIdsWithNames(await client.get('/v1/policy'), working);
  for (const entry of new Set(rules.flatMap(({ approval }) => approval?.from ?? []).filter(findActorKey)))
    warnings.push(`The approver ${entry} has no name of its own, so it means nothing in another tenant.`);
  return { tiers: Object.keys(tiers).length > 0 ? tiers : undefined, rules, redact };
}
