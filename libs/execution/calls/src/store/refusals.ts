import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import {
  MAX_REFUSED_ARGS_BYTES,
  shorten,
  toStorableText,
  type JsonObject,
  type Problem,
} from '#shared/contracts';
import { Batcher, Database, type Prisma, type Refusal as RefusalRow } from '#platform/database';
import { runPaced } from '#platform/process';
import { Redactors } from '#security/policy';
import { log } from '#platform/telemetry';

export type { RefusalRow };

const MAX_MESSAGE_CHARS = 1000;
/** A model may write anything as a tool's name. */
const MAX_TOOL_CHARS = 200;

type NewRefusal = Omit<RefusalRow, 'createdAt'>;

/** What is known of a request for a call by the time that it is refused. */
export interface RequestedCall extends Omit<NewRefusal, 'id' | 'args' | 'code' | 'message'> {
  /** Null until the tool's schema has accepted them: a schema may refuse a password so that it is never stored. */
  args: JsonObject | null;
}

// The counts are written in the order of their key, so that two processes cannot deadlock.
const REFUSE = `
WITH refused AS (
  INSERT INTO refusals (tenant_id, id, key_id, tool, tier, args, code, message, end_user, session, parent_id, dry_run)
  SELECT * FROM json_to_recordset($1) AS r (
    "tenantId" uuid, id uuid, "keyId" uuid, tool text, tier text, args text, code text, message text,
    "user" text, session text, "parentId" uuid, "dryRun" bool)
  RETURNING tenant_id, tool, tier, created_at
)
INSERT INTO refusal_counts AS old
SELECT tenant_id, grain, date_trunc(grain, created_at), CASE WHEN tier IS NULL THEN '' ELSE tool END,
  coalesce(tier, ''), count(*)
FROM refused, unnest(ARRAY['minute', 'hour']) grain
GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
ON CONFLICT (tenant_id, grain, at, tool, tier) DO UPDATE SET refused = old.refused + excluded.refused`;

function serializeArguments(args: JsonObject | null): string | null {
  const json = args && JSON.stringify(args);
  return json && Buffer.byteLength(json) <= MAX_REFUSED_ARGS_BYTES ? json : null;
}

/** The record of refused calls. Concurrent refusals share a commit, on a connection that accepted calls do not use. */
@Injectable()
export class RefusalStore {
  private readonly inserts = new Batcher(
    async (refusals: NewRefusal[]) => {
      await this.database.allTenants.pool.query(REFUSE, [JSON.stringify(refusals)]);
      return refusals;
    },
    ({ tenantId, args, message }) => ({ tenantId, bytes: (args?.length ?? 0) + message.length }),
  );

  constructor(
    private readonly database: Database,
    private readonly redactors: Redactors,
  ) {}

  /** Never throws: the caller must get the refusal itself. */
  async record(requested: RequestedCall, { code, message }: Problem): Promise<void> {
    const { tenantId } = requested;
    try {
      const kept = await this.mask(requested, message);
      const args = await runPaced(tenantId, () => serializeArguments(kept.args));
      await this.inserts.add({
        ...requested,
        id: uuid(),
        // A tool that exists is named by the catalog, and not by the caller.
        tool: toStorableText(shorten(requested.tier ? requested.tool : kept.tool, MAX_TOOL_CHARS)),
        args,
        code,
        message: toStorableText(shorten(kept.message, MAX_MESSAGE_CHARS)),
      });
    } catch (err) {
      log.warn({ err, tenantId }, 'refusal not recorded');
    }
  }

  readNewest(tenantId: string, where: Prisma.RefusalWhereInput, limit: number): Promise<RefusalRow[]> {
    return this.database.inTenant(tenantId, (tx) =>
      tx.refusal.findMany({ where: { AND: [{ tenantId }, where] }, orderBy: { id: 'desc' }, take: limit }),
    );
  }

  /** Nothing needs a refusal's real values later, so it is masked from the start. */
  private async mask(
    { tenantId, tool, args }: RequestedCall,
    message: string,
  ): Promise<Pick<RequestedCall, 'tool' | 'args'> & { message: string }> {
    const redactor = await this.redactors.findCurrent(tenantId);
    if (!redactor) return { tool, args, message };
    const isKept = (await runPaced(tenantId, () => serializeArguments(args))) !== null;
    const values = await redactor.findValues(() => ({ args }));
    return redactor.maskBeforeStoring({ tool, args: isKept ? args : null, message }, values);
  }
}
