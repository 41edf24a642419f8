import { Injectable, Module } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import {
  actorName,
  formatSetCommand,
  notFound,
  PLATFORM_TENANT,
  Problem,
  toStorableText,
  type MasterKeyRotation,
  type NewSecret,
  type Principal,
  type SecretInfo,
  type StoredSecret,
} from '#shared/contracts';
import { readBatches, Database, type Secret as SecretRow, type Transaction } from '#platform/database';
import { formatDestination, matchesAnyHost, type Destination } from '#platform/egress';
import { Keyring, KeyringModule } from '#platform/keyring';

export interface Secret extends SecretInfo {
  tenantId: string;
  value: string;
}

type BoundSecret = NewSecret & { hosts: string[] };

const ENVIRONMENT = 'environment';

// Every call that uses a secret runs both, and Prisma would cost more than the rest of the call.
const HAS = `SELECT FROM secrets WHERE name = $1 AND ($2 OR end_user IN ('', $3)) LIMIT 1`;
const FIND = `
  SELECT name, end_user AS "user", sealed AS encrypted, hosts, in_body AS "inBody", expose, updated_at AS "updatedAt"
  FROM secrets WHERE name = $1 AND end_user IN ('', $2) ORDER BY end_user DESC LIMIT 1`;

/** A secret's hosts may be 26 KB. */
const BATCH_SECRETS = 100;

// Without the values, which may be 64 KiB each.
const LIST = `
  SELECT name, end_user AS "user", hosts, in_body AS "inBody", expose, updated_at AS "updatedAt"
  FROM secrets WHERE (name, end_user) > ($1, $2) AND ($3::text IS NULL OR end_user = $3)
  ORDER BY name, end_user LIMIT ${BATCH_SECRETS}`;

const LIST_NAMES = `SELECT DISTINCT name FROM secrets WHERE $1::text[] IS NULL OR name = ANY ($1) ORDER BY name`;

const SUMMARIZE = `
  SELECT wanted.name, hosts, expose,
    ARRAY(SELECT end_user FROM secrets WHERE name = wanted.name AND end_user <> '' ORDER BY end_user LIMIT $2) AS "firstUsers",
    (SELECT count(*)::int FROM secrets WHERE name = wanted.name AND end_user <> '') AS "userCount"
  FROM unnest($1::text[]) wanted (name) LEFT JOIN secrets shared ON shared.name = wanted.name AND end_user = ''`;

/** The secrets of one name. `hosts` and `expose` are of the tenant's own, and null if only users have one. */
export interface SecretSummary {
  name: string;
  hosts: string[] | null;
  expose: boolean | null;
  firstUsers: string[];
  userCount: number;
}

type ListedRow = Omit<SecretRow, 'tenantId' | 'encrypted' | 'fromEnvironment'>;

const encryptionContext = (name: string, user: string): string => JSON.stringify(['secret', name, user]);

function toSecretInfo({ name, user, hosts, inBody, expose, updatedAt }: ListedRow): SecretInfo {
  return { name, user: user || null, hosts, inBody, expose, updatedAt: updatedAt.toISOString() };
}

export function secretMissing(name: string): Problem {
  return new Problem(
    'secret_missing',
    `The secret ${name} is not set. Set it with: skillyard secret set ${name}`,
  );
}

export function assertSecretMayReach(secret: SecretInfo, destination: Destination): void {
  if (matchesAnyHost(secret.hosts, destination)) return;
  const label = formatDestination(destination);
  const command = formatSetCommand({ ...secret, hosts: [...secret.hosts, label] });
  throw new Problem(
    'secret_not_bound',
    `The secret ${secret.name} is not bound to ${label}. If it should be: ${command}`,
  );
}

/** Secrets, encrypted per tenant. No route reads a value back. */
@Injectable()
export class Vault {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async set(principal: Principal, name: string, secret: BoundSecret): Promise<StoredSecret> {
    const { tenantId } = principal;
    return this.database.inTenant(tenantId, await this.prepare(tenantId, actorName(principal), name, secret));
  }

  /** A value from the environment follows the environment, but never replaces one that an admin set. */
  async setFromEnvironment(tenantId: string, name: string, value: string, hosts: string[]): Promise<void> {
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.secret.findFirst({ where: { name, user: '' } }),
    );
    if (row && (!row.fromEnvironment || (await this.find(tenantId, name, null))?.value === value)) return;
    const secret = { value, hosts, inBody: false, expose: false };
    await this.database.inTenant(tenantId, await this.prepare(tenantId, ENVIRONMENT, name, secret));
  }

  /** Finishes a change of master key. No secret is decrypted: only the keys above them move. */
  async rotate(): Promise<MasterKeyRotation> {
    const record = (moved: number): Promise<void> =>
      this.database.inTenant(PLATFORM_TENANT, (tx) =>
        recordAudit(tx, {
          tenantId: PLATFORM_TENANT,
          actor: 'operator',
          action: 'master_key.rotated',
          details: { moved },
        }),
      );
    return { moved: await this.keyring.rewrap(record) };
  }

  /** Encrypts now, and returns the write, for a secret that must commit with another change. */
  async prepare(
    tenantId: string,
    actor: string,
    name: string,
    secret: BoundSecret,
  ): Promise<(tx: Transaction) => Promise<StoredSecret>> {
    const { value, user = '', hosts, inBody, expose } = secret;
    const fields = {
      encrypted: await this.keyring.encrypt(tenantId, encryptionContext(name, user), value),
      hosts,
      inBody,
      expose,
      fromEnvironment: actor === ENVIRONMENT,
    };
    return async (tx) => {
      const id = { tenantId, name, user };
      const replaced = (await tx.secret.count({ where: id })) > 0;
      const row = await tx.secret.upsert({
        where: { tenantId_name_user: id },
        create: { ...id, ...fields },
        update: fields,
      });
      await recordAudit(tx, {
        tenantId,
        actor,
        action: 'secret.set',
        details: toSecretInfo(row),
      });
      return { ...toSecretInfo(row), replaced };
    };
  }

  async remove(principal: Principal, name: string, user: string | null): Promise<void> {
    const { tenantId } = principal;
    await this.database.inTenant(tenantId, (tx) =>
      this.removeIn(tx, tenantId, actorName(principal), name, user),
    );
  }

  /** Undoes a failed install's write of a tenant's secret. The installer does it, since the install's key may have ended. */
  async restore(tenantId: string, name: string, before?: BoundSecret): Promise<void> {
    const actor = 'installer';
    const write = before
      ? await this.prepare(tenantId, actor, name, before)
      : (tx: Transaction) => this.removeIn(tx, tenantId, actor, name, null);
    await this.database.inTenant<unknown>(tenantId, write);
  }

  /** As `remove`, within the caller's transaction. */
  async removeIn(
    tx: Transaction,
    tenantId: string,
    actor: string,
    name: string,
    user: string | null,
  ): Promise<void> {
    const { count } = await tx.secret.deleteMany({ where: { name, user: user ?? '' } });
    if (count === 0) throw notFound('secret');
    await recordAudit(tx, {
      tenantId,
      actor,
      action: 'secret.deleted',
      details: { name, user },
    });
  }

  /** In batches, by name. With a user, only that user's own. */
  async *list(tenantId: string, user: string | null): AsyncGenerator<SecretInfo[]> {
    const read = (last: ListedRow | undefined): Promise<ListedRow[]> =>
      this.database.queryInTenant(tenantId, LIST, [last?.name ?? '', last?.user ?? '', user]);
    for await (const rows of readBatches(read, BATCH_SECRETS)) yield rows.map(toSecretInfo);
  }

  /** The names that are set for the tenant or for any user: all of them, or those `among` the given. */
  async listNames(tenantId: string, among?: string[]): Promise<Set<string>> {
    const values = [among?.map(toStorableText)];
    const rows = await this.database.queryInTenant<{ name: string }>(tenantId, LIST_NAMES, values);
    return new Set(rows.map(({ name }) => name));
  }

  /** In batches. */
  async *summarize(tenantId: string, names: string[], maxUsers: number): AsyncGenerator<SecretSummary[]> {
    for (let start = 0; start < names.length; start += BATCH_SECRETS) {
      const values = [names.slice(start, start + BATCH_SECRETS), maxUsers];
      yield await this.database.queryInTenant<SecretSummary>(tenantId, SUMMARIZE, values);
    }
  }

  /** Whether `find` would return a secret for this user or, with `user` undefined, for any user. */
  async has(tenantId: string, name: string, user?: string | null): Promise<boolean> {
    const rows = await this.database.queryInTenant(tenantId, HAS, [name, user === undefined, user ?? '']);
    return rows.length > 0;
  }

  /** The user's own secret, or else the tenant's. Tools use `RunningCall.secret`. */
  async find(tenantId: string, name: string, user: string | null): Promise<Secret | undefined> {
    const [row] = await this.database.queryInTenant<SecretRow>(tenantId, FIND, [name, user ?? '']);
    if (!row) return undefined;
    return {
      ...toSecretInfo(row),
      tenantId,
      value: await this.keyring.decrypt(tenantId, encryptionContext(name, row.user), row.encrypted),
    };
  }
}

@Module({ imports: [KeyringModule], providers: [Vault], exports: [Vault] })
export class VaultModule {}
