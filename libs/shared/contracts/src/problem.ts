import { z } from 'zod';
import type { JsonObject } from './common.js';

/** Every code that a refusal can carry, with its HTTP status. Codes are public and never change. */
export const PROBLEM_STATUS = {
  bad_request: 400,
  bad_bundle: 400,
  bad_signature: 400,
  publisher_key_changed: 400,
  unauthenticated: 401,
  forbidden: 403,
  tier_not_allowed: 403,
  tool_not_allowed: 403,
  policy_denied: 403,
  egress_refused: 403,
  preview_required: 403,
  review_required: 403,
  not_found: 404,
  tool_not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  idempotency_conflict: 409,
  artifact_redacted: 409,
  instance_ended: 409,
  not_pending: 409,
  stale_base: 409,
  no_source: 409,
  unloadable: 409,
  no_publisher_key: 412,
  stale_edit: 412,
  too_large: 413,
  workspace_full: 413,
  output_limit: 413,
  out_of_memory: 413,
  unsupported_media_type: 415,
  invalid_request: 422,
  invalid_arguments: 422,
  invalid_policy: 422,
  invalid_skill: 422,
  tests_failed: 422,
  secret_missing: 424,
  secret_not_bound: 424,
  not_connected: 424,
  input_unavailable: 424,
  rate_limited: 429,
  too_many_unfinished: 429,
  too_many_instances: 429,
  tenant_busy: 429,
  internal: 500,
  registration_failed: 500,
  generation_failed: 500,
  model_failed: 502,
  model_not_set: 503,
  upstream_failed: 502,
  sandbox_failed: 502,
  process_exited: 502,
  unavailable: 503,
  tool_unavailable: 503,
  sandbox_unavailable: 503,
  storage_unavailable: 503,
} as const;
export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** A refusal that the caller may read. Thrown inside a tool, it becomes the call's `error`. */
export class Problem extends Error {
  readonly status: number;

  constructor(
    readonly code: ProblemCode,
    message: string,
    /** More members for the reply. `retryAfter` (seconds) also becomes a header. */
    readonly extra: JsonObject = {},
  ) {
    super(message);
    this.status = PROBLEM_STATUS[code];
  }
}

export const problemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  code: z.string().describe('Stable; programs branch on it.'),
  error: z.string().describe('The cause, as a sentence.'),
});
export type ProblemBody = z.infer<typeof problemSchema>;

/**
 * Throws if an edit was made from another version than `current`, which is undefined where nothing is stored.
 * A store calls it while holding the lock under which it writes.
 */
export type Precondition = (current: object | undefined) => void;

export interface FieldIssue {
  path: string;
  message: string;
}

const MAX_ISSUES = 20;

/** A refusal that names each bad field. */
export function invalid(code: ProblemCode, subject: string, allIssues: FieldIssue[]): Problem {
  const issues = allIssues.slice(0, MAX_ISSUES);
  const causes = issues.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return new Problem(code, `${subject}: ${causes.join('; ')}.`, { issues });
}

export function toFieldIssues(error: z.ZodError): FieldIssue[] {
  return error.issues.map(({ path, message }) => ({ path: path.join('.'), message }));
}

export function keyEnded(): Problem {
  return new Problem('unauthenticated', 'The key has been revoked or has expired.');
}

export function notFound(what: string): Problem {
  return new Problem('not_found', `There is no such ${what}.`);
}
