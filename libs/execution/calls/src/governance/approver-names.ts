import { Injectable } from '@nestjs/common';
import {
  findActorKey,
  invalid,
  isInGroup,
  normalizeEmail,
  parseStored,
  ssoSettingsSchema,
  type ApprovalRule,
  type Person,
  type Policy,
  type SsoSettings,
} from '#shared/contracts';
import { Database, type ApiKey } from '#platform/database';
import { toPerson, WHERE_NOT_PERSON, whereKeyWorks } from '#security/identity';
import { isNamedBy } from './approval-tally.js';

interface Candidates {
  keys: ApiKey[];
  people: Person[];
  sso?: SsoSettings;
}

/** Stands for any number of people who have yet to sign in. */
const ANYONE = 'anyone';

/** Who an entry could bring, each under an id that is the same for one person's keys. */
function listApprovers(entry: string, { keys, people, sso }: Candidates): string[] {
  if (entry.startsWith('key:'))
    return keys
      .filter(({ id, role }) => entry === `key:${id}` && role !== 'agent')
      .map(({ id, makerPersonId }) => makerPersonId ?? id);
  const reviewing = Object.entries(sso?.roles ?? {}).flatMap(([name, role]) =>
    role === 'agent' ? [] : name,
  );
  if (reviewing.length === 0) return [];
  const known = people.filter((person) => isNamedBy(entry, { keyId: person.id, person })).map(({ id }) => id);
  if (entry.startsWith('group:')) {
    const group = entry.slice('group:'.length);
    const isReviewing =
      isInGroup({ groups: reviewing }, group) || reviewing.includes(group.replace(/^\//, ''));
    return isReviewing ? [ANYONE] : known;
  }
  const email = normalizeEmail(entry);
  return people.some((person) => person.email === email) ? known : [email];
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
    if (!policy.rules.some(({ approval }) => approval)) return policy;
    const byName = Map.groupBy(await this.readKeys(tenantId), ({ name }) => `key:${name}`);
    const resolveEntry = (entry: string, path: string): string => {
      const [key, ...others] = findActorKey(entry) ? [] : (byName.get(entry) ?? []);
      if (others.length === 0) return key ? `key:${key.id}` : entry;
      const message = `"${entry}" is the name of ${others.length + 1} keys. Name one as key:ID`;
      throw invalid('invalid_policy', 'Bad policy', [{ path, message }]);
    };
    const rules = policy.rules.map((rule, index) => {
      const from = rule.approval?.from.map((entry) => resolveEntry(entry, `rules.${index}.approval.from`));
      return from ? { ...rule, approval: { ...rule.approval, from } } : rule;
    });
    return { ...policy, rules };
  }

  /** Checks lazily. An `undefined` follows each rule's warnings, so that the caller can pause between rules. */
  async check(tenantId: string, { rules }: Policy): Promise<Iterable<string | undefined>> {
    if (!rules.some(({ approval }) => approval)) return [];
    const keys = await this.readKeys(tenantId);
    const candidates = await this.database.inTenant(tenantId, async (tx) => {
      const provider = await tx.ssoProvider.findFirst();
      const sso = provider ? parseStored(ssoSettingsSchema, provider.settings) : undefined;
      const people = sso ? await tx.person.findMany({ where: { issuer: sso.issuer } }) : [];
      return { keys, sso, people: people.map(toPerson) };
    });
    return rules
      .values()
      .flatMap(({ approval }, index) => [
        ...(approval ? checkRule(`rules[${index}].approval`, approval, candidates) : []),
        undefined,
      ]);
  }

  private readKeys(tenantId: string): Promise<ApiKey[]> {
    return this.database.inTenant(tenantId, (tx) =>
      tx.apiKey.findMany({ where: { AND: [whereKeyWorks(), WHERE_NOT_PERSON] } }),
    );
  }
}
