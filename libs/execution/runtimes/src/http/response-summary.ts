import type { HttpResponse } from '#shared/contracts';

const CREDENTIAL =
  /cookie|authorization|authentication-info|token|secret|password|session|api-?key|jwt|[cx]srf/;
/** Paging cursors and model APIs' quotas are also called tokens. */
const NOT_CREDENTIAL = /page|next|continuation|cursor|rate-?limit/;

/** A reply's status and headers as a call keeps them. `declared` names the headers in the API's document. */
export function summarizeResponse({ status, headers }: Response, declared: string[] = []): HttpResponse {
  const kept = [...headers].filter(([name]) => !CREDENTIAL.test(name) || NOT_CREDENTIAL.test(name));
  const found = kept.map(([name]) => name).filter((name) => declared.includes(name));
  return { status, headers: Object.fromEntries(kept), ...(found.length > 0 && { declared: found }) };
}
