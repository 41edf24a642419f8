import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Config } from '#platform/config';
import { KIB, Problem, type Principal } from '#shared/contracts';
import { Database } from '#platform/database';
import { Bus, type Topic } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { isPerson } from './principals.js';

const CHECK_INTERVAL_MS = 1000;
/** A request takes one more place under the cap for each of these that it keeps in memory. */
const CHARS_PER_PLACE = 64 * KIB;

/** Has gateways check a tenant's open requests again, after a revocation, an erasure or a change of rights. Carries its id. */
export const CREDENTIALS_CHANGED: Topic<string> = {
  name: 'credential-ended',
  schema: z.string(),
};

/** The ids of the keys that work, the hashes of the tokens that do, and `ID ROLE` for people. */
const SELECT_VALID_IDENTIFIERS = `
  SELECT id::text AS identifier FROM api_keys WHERE tenant_id = ANY ($1) AND id = ANY ($2)
    AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
  UNION ALL SELECT token_hash FROM sign_ins WHERE token_hash = ANY ($3) AND expires_at > now()
  UNION ALL SELECT id || ' ' || unnest(roles) FROM people WHERE tenant_id = ANY ($1) AND id = ANY ($2)`;

/** The hash of the credential's row in `sign_ins`, if it has one. */
function findSignInHash({ credential }: Principal): string | undefined {
  return credential && credential.kind !== 'key' && credential.kind !== 'jwt' ? credential.hash : undefined;
}

function hasValidCredential(principal: Principal, validIdentifiers: Set<string>): boolean {
  const { keyId, role, credential } = principal;
  if (credential?.kind === 'jwt' && credential.expiresAt <= new Date()) return false;
  if (
    isPerson(principal) &&
    !validIdentifiers.has(`${keyId} ${role}`) &&
    !validIdentifiers.has(`${keyId} admin`)
  )
    return false;
  return validIdentifiers.has(keyId) && validIdentifiers.has(findSignInHash(principal) ?? keyId);
}

/** An open wait, stream or transfer. */
export class LongLivedRequest {
  /** Whether the request's key or session has since been revoked or has expired. */
  isCutOff = false;

  constructor(
    readonly principal: Principal,
    /** Ends the request. Called when its credential has ended. */
    readonly onCutOff: () => void,
    /** Frees the request's place under its tenant's cap. */
    readonly close: () => void,
  ) {}
}

/** Every open wait and stream of this process: capped for each tenant, and cut off when its credential ends. */
@Injectable()
export class LongLivedRequests {
  private readonly byTenant = new Map<string, Set<LongLivedRequest>>();
  private readonly transfers = new Set<LongLivedRequest>();
  private readonly takenPlaces = new Map<string, number>();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    bus: Bus,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every(CHECK_INTERVAL_MS, 'check open requests', () => this.cutOffEndedCredentials(null));
    bus.subscribe(CREDENTIALS_CHANGED, (tenantId) => {
      this.cutOffEndedCredentials(tenantId).catch((err: unknown) =>
        log.warn({ err }, 'open requests not checked'),
      );
    });
  }

  private get maxOpenRequests(): number {
    return this.config.maxListeners;
  }

  hasRoom(tenantId: string): boolean {
    return (this.takenPlaces.get(tenantId) ?? 0) < this.maxOpenRequests;
  }

  assertRoom(tenantId: string): void {
    if (this.hasRoom(tenantId)) return;
    const message = `This tenant has as many waits and streams open as it may: ${this.maxOpenRequests}, or fewer of large calls.`;
    throw new Problem('tenant_busy', message, { retryAfter: 1 });
  }

  /** The caller must check for room first, and close the request afterwards. */
  open(principal: Principal, onCutOff: () => void, keptChars = 0): LongLivedRequest {
    const { tenantId } = principal;
    const requests = this.byTenant.get(tenantId) ?? new Set();
    const places = 1 + Math.floor(keptChars / CHARS_PER_PLACE);
    const request = new LongLivedRequest(principal, onCutOff, () => {
      if (!requests.delete(request)) return;
      this.takePlaces(tenantId, -places);
      if (requests.size === 0) this.byTenant.delete(tenantId);
    });
    this.takePlaces(tenantId, places);
    this.byTenant.set(tenantId, requests.add(request));
    return request;
  }

  /** Like `open`, for an upload or a download, which takes no place under the cap. */
  openTransfer(principal: Principal, onCutOff: () => void): LongLivedRequest {
    const request = new LongLivedRequest(principal, onCutOff, () => void this.transfers.delete(request));
    this.transfers.add(request);
    return request;
  }

  private takePlaces(tenantId: string, count: number): void {
    const taken = (this.takenPlaces.get(tenantId) ?? 0) + count;
    if (taken > 0) this.takenPlaces.set(tenantId, taken);
    else this.takenPlaces.delete(tenantId);
  }

  private async cutOffEndedCredentials(tenantId: string | null): Promise<void> {
    const requests = [...this.byTenant]
      .flatMap(([id, ofTenant]) => (tenantId === null || id === tenantId ? [...ofTenant] : []))
      .concat(
        [...this.transfers].filter(({ principal }) => tenantId === null || principal.tenantId === tenantId),
      )
      .filter(({ principal }) => principal.role !== 'operator');
    if (requests.length === 0) return;
    const listDistinct = (read: (principal: Principal) => string | undefined): unknown[] => [
      ...new Set(requests.map(({ principal }) => read(principal))),
    ];
    const { rows } = await this.database.allTenants.pool.query<{ identifier: string }>(
      SELECT_VALID_IDENTIFIERS,
      [
        listDistinct(({ tenantId }) => tenantId),
        listDistinct(({ keyId }) => keyId),
        listDistinct(findSignInHash),
      ],
    );
    const validIdentifiers = new Set(rows.map(({ identifier }) => identifier));
    for (const request of requests.filter(
      ({ principal }) => !hasValidCredential(principal, validIdentifiers),
    )) {
      request.isCutOff = true;
      request.onCutOff();
    }
  }
}
