import { Injectable } from '@nestjs/common';
import { digestJson } from '#shared/audit-chain';
import { Config } from '#platform/config';
import {
  opaqueObject,
  parseStored,
  type CallResult,
  type CallStatus,
  type FinalStatus,
  type JsonObject,
  type Review,
  type Risk,
} from '#shared/contracts';
import { Batcher, Database, type Statement } from '#platform/database';
import { log } from '#platform/telemetry';
import { runPaced } from '#platform/process';
import { Redactors } from '#security/policy';
import { countEnding } from '../metrics.js';
import { keyColumns, type CallKey, type CallRow } from './call-row.js';
import { CLAIM_ON_INSTANCES } from './instance-statements.js';
import { ACCEPT, CLAIM, END } from './statements.js';
import { CallUpdates } from './call-updates.js';

export interface NewCall extends CallRow {
  auditDetails: string | null;
  /** The data of `approval.requested`, for a held call. */
  approvalEvent: string | null;
}

export type ClaimedCall = Pick<
  CallRow,
  | 'tenantId'
  | 'id'
  | 'keyId'
  | 'tool'
  | 'toolId'
  | 'skillOwner'
  | 'skillDigest'
  | 'tier'
  | 'risk'
  | 'decision'
  | 'user'
  | 'session'
  | 'lane'
  | 'queuedAt'
  | 'depth'
  | 'parentId'
  | 'dryRun'
  | 'audited'
  | 'timeoutMs'
  | 'attempt'
  | 'maxAttempts'
  | 'traceparent'
  | 'startedAt'
  | 'affinity'
  | 'overlap'
  | 'client'
  | 'redactVersion'
> & {
  /** Empty if they are large, until the executor has read them. */
  args: string;
  /** The live instance that the call's affinity had at the claim. */
  instanceId?: string | null;
};

type InstanceClaim = CallKey & { workerId: string };

export interface Ending {
  /** The write applies only if the call still has this status and attempt, so a late writer changes nothing. */
  call: CallKey & Pick<CallRow, 'attempt' | 'audited' | 'tool' | 'redactVersion'> & { args?: string };
  from: CallStatus;
  status: FinalStatus;
  result: CallResult;
  risk?: Risk;
  actor: string;
  /** Set when the actor ends a held call by rejecting it. */
  review?: Review;
  /** Set when the actor ends the call by cancelling it. */
  cancelledBy?: string;
  /** More for the audit entry: text, which `redact` masks. */
  auditNotes?: JsonObject;
  /** More for the audit entry: who acted. */
  auditDetails?: JsonObject;
}

type SerializedEnding = Ending & { json: string; riskJson?: string; auditJson: string | null };

type EndedCall = Pick<CallRow, 'id' | 'tier' | 'lane' | 'status' | 'startedAt' | 'finishedAt'>;

/** The three writes of a call's life. Concurrent calls share each commit. */
@Injectable()
export class CallWriter {
  private readonly accepts = new Batcher(
    (calls: NewCall[]) => this.writeAccepts(calls),
    ({ tenantId, args, risk, auditDetails, approvalEvent }) => ({
      tenantId,
      bytes: args.length + (risk?.length ?? 0) + (auditDetails?.length ?? 0) + (approvalEvent?.length ?? 0),
    }),
  );
  private readonly claims = new Batcher((calls: CallKey[]) => this.writeClaims(calls));
  private readonly instanceClaims = new Batcher((calls: InstanceClaim[]) => this.writeInstanceClaims(calls));
  private readonly endings = new Batcher(
    (endings: SerializedEnding[]) => this.writeEndings(endings),
    ({ call, json, riskJson = '' }) => ({ tenantId: call.tenantId, bytes: json.length + riskJson.length }),
  );
  private readonly sql: {
    accept: Statement<Pick<CallRow, 'id' | 'createdAt'>>;
    claim: Statement<ClaimedCall>;
    claimOnInstances: Statement<ClaimedCall | { id: string; attempt: null }>;
    end: Statement<EndedCall>;
  };

  constructor(
    private readonly config: Config,
    database: Database,
    private readonly updates: CallUpdates,
    private readonly redactors: Redactors,
  ) {
    this.sql = {
      accept: database.allTenants.prepare('accept', ACCEPT),
      claim: database.allTenants.prepare('claim', CLAIM),
      claimOnInstances: database.allTenants.prepare('claim-on-instances', CLAIM_ON_INSTANCES),
      end: database.allTenants.prepare('end', END),
    };
  }

  /** Returns the time of the insert, or undefined if the idempotency key is taken. */
  accept(call: NewCall): Promise<Date | undefined> {
    return this.accepts.add(call);
  }

  /** Undefined unless this request moved the call from queued to running. */
  claim(call: CallKey): Promise<ClaimedCall | undefined> {
    return this.claims.add(call);
  }

  /** Like `claim`, for a call that has an affinity. `waiting` means that its instance is busy or held elsewhere. */
  claimOnInstance(call: InstanceClaim): Promise<ClaimedCall | 'waiting' | undefined> {
    return this.instanceClaims.add(call);
  }

  /** Returns whether this request ended the call. */
  async end(ending: Ending): Promise<boolean> {
    const { call, result, risk } = ending;
    const { json, riskJson, digest } = await runPaced(call.tenantId, () => ({
      json: JSON.stringify(result),
      riskJson: risk && JSON.stringify(risk),
      digest: call.audited ? digestJson(result) : null,
    }));
    const auditJson = digest && JSON.stringify(await this.describeEnding(ending, digest));
    return this.endings.add({ ...ending, json, riskJson, auditJson });
  }

  /** For periodic jobs: a call that cannot be ended is skipped until the next round. */
  async endEach(endings: Ending[]): Promise<void> {
    const outcomes = await Promise.allSettled(endings.map((ending) => this.end(ending)));
    const failures = outcomes.filter((outcome) => outcome.status === 'rejected');
    if (failures[0]) log.warn({ err: failures[0].reason, count: failures.length }, 'calls not ended');
  }

  /** The details of the audit entry, which is never rewritten and so is masked from the start. */
  private async describeEnding(
    { call, result, review, auditNotes, auditDetails }: Ending,
    resultDigest: string,
  ): Promise<JsonObject> {
    const fixed = { tool: call.tool, error: result.error?.code, resultDigest, ...auditDetails };
    const notes = { reason: review?.reason, hosts: result.hosts, ...auditNotes };
    if (call.redactVersion === null) return { ...fixed, ...notes };
    const redactor = await this.redactors.load(call.tenantId, call.redactVersion);
    const keyed = { ...fixed, resultDigest: redactor.keyDigest(resultDigest) };
    if (!Object.values(notes).flat().some(Boolean)) return { ...keyed, ...notes };
    const values = await redactor.findValues(() => ({
      args: call.args && parseStored(opaqueObject, call.args),
      data: result.data,
    }));
    return { ...keyed, ...(await redactor.maskBeforeStoring(notes, values)) };
  }

  private async writeAccepts(calls: NewCall[]): Promise<(Date | undefined)[]> {
    const stored = byId(await this.sql.accept([JSON.stringify(calls)]));
    return calls.map(({ id }) => stored.get(id)?.createdAt);
  }

  private async writeClaims(calls: CallKey[]): Promise<(ClaimedCall | undefined)[]> {
    return matchOnce(calls, await this.sql.claim([...keyColumns(calls), this.config.leaseMs]));
  }

  private async writeInstanceClaims(
    calls: InstanceClaim[],
  ): Promise<(ClaimedCall | 'waiting' | undefined)[]> {
    const rows = await this.sql.claimOnInstances([
      ...keyColumns(calls),
      this.config.leaseMs,
      calls[0]?.workerId,
    ]);
    return matchOnce(calls, rows).map((row) => (row?.attempt === null ? 'waiting' : row));
  }

  private async writeEndings(endings: SerializedEnding[]): Promise<boolean[]> {
    // Only one ending per call can win, and the statement does not say which, so only the first is sent.
    const firsts = new Map(endings.toReversed().map((ending) => [ending.call.id, ending]));
    const rows = [...firsts.values()].map(
      ({ call, from, status, json, auditJson, riskJson, actor, review, cancelledBy }) => ({
        id: call.id,
        from,
        attempt: call.attempt,
        status,
        result: json,
        risk: riskJson,
        actor,
        reviewer: review && actor,
        reason: review?.reason,
        cancelledBy,
        auditDetails: auditJson,
      }),
    );
    const keys = keyColumns(endings.map(({ call }) => call));
    const ended = byId(await this.sql.end([...keys, JSON.stringify(rows)]));
    ended.forEach(countEnding);
    this.updates.publish(
      rows.flatMap(({ id, status, attempt, result, risk }) => {
        const { startedAt, finishedAt } = ended.get(id) ?? {};
        if (!finishedAt) return [];
        // Only the row says who cancelled a call, so waiters read it again.
        return status === 'cancelled' ? { id } : { id, startedAt, finishedAt, status, attempt, result, risk };
      }),
    );
    return Promise.all(
      endings.map(async (ending) =>
        firsts.get(ending.call.id) === ending
          ? ended.has(ending.call.id)
          : (await this.writeEndings([ending])).includes(true),
      ),
    );
  }
}

function byId<Row extends { id: string }>(rows: Row[]): Map<string, Row> {
  return new Map(rows.map((row) => [row.id, row]));
}

/** A call that was asked for twice gets its row only the first time. */
function matchOnce<Row extends { id: string }>(calls: CallKey[], rows: Row[]): (Row | undefined)[] {
  const unmatched = byId(rows);
  return calls.map(({ id }) => {
    const row = unmatched.get(id);
    unmatched.delete(id);
    return row;
  });
}
