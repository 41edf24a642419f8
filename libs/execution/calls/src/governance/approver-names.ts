import { Injectable } from '@nestjs/common';
import {
  findActorKey,
  invalid,
  isInGroup,
  normalizeEmail,
  parseStored,
  ssoSettingsSchema,
  type ApprovalRule,
  type Policy,
  type SsoSettings,
} from '#shared/contracts';
import { Database } from '#platform/database';

const WORKING_KEYS = `api_keys WHERE revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
  AND (person_id IS NULL OR parent_id IS NOT NULL)`;

const COUNT_KEYS_BY_NAME = `
  SELECT 'key:' || name AS entry, min(id::text) AS id, count(*)::int AS count
  FROM ${WORKING_KEYS} AND 'key:' || name = ANY ($1) GROUP BY name`;

const FIND_KEYS = `
  SELECT 'key:' || id AS entry, ARRAY[coalesce(maker_person_id, id)::text] AS ids
  FROM ${WORKING_KEYS} AND id = ANY ($1) AND role <> 'agent'`;

/** The same test as `isNamedBy`. An entry has a row if it is anyone's, and up to `$3` of those who could approve. */
const FIND_PEOPLE = `
  SELECT entry, (coalesce(array_agg(DISTINCT id::text)
    FILTER (WHERE is_verified AND NOT disabled AND 'agent' <> ANY (roles)), '{}'))[:$3] AS ids
  FROM people, LATERAL (
    SELECT email AS entry, email_verified AS is_verified
    UNION ALL SELECT 'group:' || name, true FROM unnest(groups) name
    UNION ALL SELECT 'group:' || substr(name, 2), true FROM unnest(groups) name WHERE name LIKE '/%') entries
  WHERE issuer = $1 AND entry = ANY ($2) GROUP BY entry`;

interface EntryRow {
  entry: string;
  ids: string[];
}

interface Candidates {
  /** By entry, with emails normalized. */
  approvers: Map<string, string[]>;
  sso?: SsoSettings;
}

const listEntries = ({ rules }: Policy): string[] => [
  ...new Set(rules.flatMap(({ approval }) => approval?.from ?? [])),
];

/** Stands for any number of people who have yet to sign in. */
const ANYONE = 'anyone';

/** Who an entry could bring, each under an id that is the same for one person's keys. */
function listApprovers(entry: string, { approvers, sso }: Candidates): string[] {
  if (entry.startsWith('key:')) return approvers.get(entry) ?? [];
  const reviewing = Object.entries(sso?.roles ?? {}).flatMap(([name, role]) =>
    role === 'agent' ? [] : name,
  );
  if (reviewing.length === 0) return [];
  if (entry.startsWith('group:')) {
    const group = entry.slice('group:'.length);
    const isReviewing =
      isInGroup({ groups: reviewing }, group) || reviewing.includes(group.replace(/^\//, ''));
    return isReviewing ? [ANYONE] : (approvers.get(entry) ?? []);
  }
  const email = normalizeEmail(entry);
  return approvers.get(email) ?? [email];
}

function explainNobody(entry: string, { sso }: Candidates): string {
  if (entry.startsWith('key:')) return 'is no working key of a reviewer or admin';
  if (!sso) return 'needs single sign-on, which is not set up';
  return entry.startsWith('group:')
    ? 'does not give the role reviewer or admin, and nobody who has that role is known to be in it'
    : 'is not the verified email of a reviewer or admin';
}

function checkRule(where: string, { from, count = 1 }: ApprovalRule, candidates: Candidates): string[] {
  const named = from.map((entry) => ({ entry, approvers: listApprovers(entry, candidates) }));
  const all = new Set(named.flatMap(({ approvers }) => approvers));
  const warnings = named
    .filter(({ approvers }) => approvers.length === 0)
    .map(({ entry }) => `${where}.from: "${entry}" ${explainNobody(entry, candidates)}.`);
  if (all.has(ANYONE) || all.size >= count) return warnings;
  return [
    `${where}: nobody could satisfy it. It needs ${count} of its approvers, and has ${all.size}.`,
    ...warnings,
  ];
}

/** Checks the approvers that a policy names against the tenant's keys and people. */
@Injectable()
export class ApproverNames {
  constructor(private readonly database: Database) {}

  /** Replaces keys' names with their ids, so that a later key of the same name is no approver. */
  async resolve(tenantId: string, policy: Policy): Promise<Policy> {
    const entries = listEntries(policy);
    if (entries.length === 0) return policy;
    const rows = await this.database.queryInTenant<{ entry: string; id: string; count: number }>(
      tenantId,
      COUNT_KEYS_BY_NAME,
      [entries.filter((entry) => !findActorKey(entry))],
    );
    const byName = new Map(rows.map((row) => [row.entry, row]));
    const resolveEntry = (entry: string, path: string): string => {
      const keys = byName.get(entry);
      if (!keys) return entry;
      if (keys.count === 1) return `key:${keys.id}`;
      const message = `"${entry}" is the name of ${keys.count} keys. Name one as key:ID`;
      throw invalid('invalid_policy', 'Bad policy', [{ path, message }]);
    };
    const rules = policy.rules.map((rule, index) => {
      const from = rule.approval?.from.map((entry) => resolveEntry(entry, `rules.${index}.approval.from`));
      return from ? { ...rule, approval: { ...rule.approval, from } } : rule;
    });
    return { ...policy, rules };
  }

  /** Checks lazily. An `undefined` follows each rule's warnings, so that the caller can pause between rules. */
  async check(tenantId: string, policy: Policy): Promise<Iterable<string | undefined>> {
    const { rules } = policy;
    if (!rules.some(({ approval }) => approval)) return [];
    const candidates = await this.readCandidates(tenantId, policy);
    return rules
      .values()
      .flatMap(({ approval }, index) => [
        ...(approval ? checkRule(`rules[${index}].approval`, approval, candidates) : []),
        undefined,
      ]);
  }

  private async readCandidates(tenantId: string, policy: Policy): Promise<Candidates> {
    const entries = listEntries(policy);
    const provider = await this.database.inTenant(tenantId, (tx) => tx.ssoProvider.findFirst());
    const sso = provider ? parseStored(ssoSettingsSchema, provider.settings) : undefined;
    const keys = await this.database.queryInTenant<EntryRow>(tenantId, FIND_KEYS, [
      entries.flatMap((entry) => findActorKey(entry) ?? []),
    ]);
    const names = entries
      .filter((entry) => !entry.startsWith('key:'))
      .map((entry) => (entry.startsWith('group:') ? entry : normalizeEmail(entry)));
    const mostNeeded = Math.max(...policy.rules.map(({ approval }) => approval?.count ?? 1));
    const people = sso
      ? await this.database.queryInTenant<EntryRow>(tenantId, FIND_PEOPLE, [sso.issuer, names, mostNeeded])
      : [];
    return { sso, approvers: new Map([...keys, ...people].map(({ entry, ids }) => [entry, ids])) };
  }
}
