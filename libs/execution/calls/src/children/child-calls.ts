import { Injectable } from '@nestjs/common';
import {
  isJsonObject,
  Problem,
  type Call,
  type OutputChunk,
  type Principal,
  type RefusedCall,
} from '#shared/contracts';
import { Keys } from '#security/identity';
import { Calls } from '../calls.js';
import type { RunningCall } from '../execution/runtime.js';
import { isTransient } from '../transient-errors.js';
import type { CallRow } from '../store/call-row.js';

export interface ChildRequest {
  tool: string;
  args: unknown;
  /** The reason why the call cannot be made. The parent gets this as the call's refusal. */
  flaw?: string;
  sender?: 'model';
}

export function describeHold({ tool, approval }: Call): OutputChunk {
  return { stream: 'stderr', text: `${tool} is waiting for approval: ${approval?.url ?? ''}\n` };
}

/** Makes a running call's children: ordinary calls for the same user and session. */
@Injectable()
export class ChildCalls {
  constructor(
    private readonly keys: Keys,
    private readonly calls: Calls,
  ) {}

  /** The rights that a call has now. */
  loadPrincipal({ tenant, keyId }: Pick<RunningCall, 'tenant' | 'keyId'>): Promise<Principal> {
    return this.keys.getCurrent(tenant.id, keyId);
  }

  /** A child is keyed by its parent and `place`, so that asking again gives the same call to `then`. */
  async admit<Result>(
    { id, depth, redactVersion, user, session }: RunningCall,
    principal: Principal,
    { tool, args, flaw, sender }: ChildRequest,
    place: string,
    then: (row: CallRow) => Result | Promise<Result>,
  ): Promise<Result | RefusedCall> {
    try {
      if (flaw || !isJsonObject(args))
        throw new Problem('invalid_arguments', flaw ?? 'The arguments must be a JSON object.');
      const request = { tool, args, user: user ?? undefined, session: session ?? undefined };
      const origin = { parent: { id, depth, redactVersion }, sender, idempotencyKey: `step:${id}:${place}` };
      return await this.calls.admit(principal, request, origin, then);
    } catch (error) {
      // After a conflict, another call was made in this place, so the parent must not go on.
      if (!(error instanceof Problem) || isTransient(error) || error.code === 'idempotency_conflict')
        throw error;
      return { id: null, tool, status: 'refused', error: { code: error.code, message: error.message } };
    }
  }
}
