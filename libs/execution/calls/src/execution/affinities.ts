import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';

import type { CallKey } from '../store/call-writer.js';

/** Whether the worker that holds `a` could run the call `$2`. */
const HOLDER_SERVES = `EXISTS (
  SELECT FROM workers w, calls held WHERE w.id = a.worker_id AND w.alive_until > now()
    AND held.tenant_id = a.tenant_id AND held.id = $2 AND w.offer -> 'tiers' ? held.tier)`;

/** Whether the call `c` must wait for a worker other than `worker`, an SQL parameter. */
export const heldElsewhere = (worker: string): string => `(c.affinity IS NOT NULL AND EXISTS (
  SELECT FROM affinities a JOIN workers w ON w.id = a.worker_id
  WHERE a.tenant_id = c.tenant_id AND a.key = c.affinity AND w.id <> ${worker}
    AND w.alive_until > now() AND w.offer -> 'tiers' ? c.tier))`;

interface Holding {
  affinity: string;
  holder: string;
}

/** Which worker runs the calls that share an affinity. Only that worker can claim them. */
@Injectable()
export class Affinities {
  constructor(private readonly database: Database) {}

  /** Takes a queued call's affinity unless a live worker holds it. Undefined if the call has none or is not queued. */
  async take({ tenantId, id }: CallKey, workerId: string): Promise<Holding | undefined> {
    const { rows } = await this.database.allTenants.pool.query<Holding>(
      `INSERT INTO affinities AS a
       SELECT tenant_id, affinity, $3 FROM calls
       WHERE tenant_id = $1 AND id = $2 AND status = 'queued' AND affinity IS NOT NULL
       ON CONFLICT (tenant_id, key) DO UPDATE SET worker_id = CASE WHEN ${HOLDER_SERVES} THEN a.worker_id ELSE $3 END
       RETURNING key AS affinity, worker_id AS holder`,
      [tenantId, id, workerId],
    );
    return rows[0];
  }
}
