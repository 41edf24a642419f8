import type { McpServer } from '@modelcontextprotocol/server';
import pLimit from 'p-limit';
import { runPaced } from '#platform/process';
import { asObject, KIB, Problem } from '#shared/contracts';
import { MAX_BATCH_CHARS } from './inline-files.js';
import { toRpcError } from './rpc-errors.js';

/** A result of this size is sent even in a full reply. */
const SMALL_RESULT_CHARS = 256 * KIB;

function refuseResult(result: unknown): never {
  const { id } = asObject(asObject(asObject(result)._meta)['skillyard/call']);
  const advice =
    typeof id === 'string'
      ? `The call was made. Its id is ${id}, for get_call_result.`
      : 'Send this request on its own.';
  throw toRpcError(new Problem('too_large', `The reply to this batch is full. ${advice}`));
}

/** The SDK keeps all of a batch's results until the client has read them. Call this before adding other middleware. */
export function limitBatchReply(tenantId: string, server: McpServer['server'], batch: unknown[]): void {
  let repliedChars = 0;
  const count = <Result>(result: Result): Result => {
    const { length } = JSON.stringify(result);
    if (repliedChars > MAX_BATCH_CHARS && length > SMALL_RESULT_CHARS) refuseResult(result);
    repliedChars += length;
    return result;
  };
  // Lists take turns, or a hundred pages would be in memory before the first is counted.
  const inTurn = pLimit(1);
  for (const method of new Set(batch.map((message) => asObject(message).method))) {
    if (typeof method !== 'string') continue;
    try {
      server.use(method, (request, context, next) => {
        const answer = (): ReturnType<typeof next> =>
          next(request, context).then((result) => runPaced(tenantId, () => count(result)));
        return method.endsWith('/list') ? inTurn(answer) : answer();
      });
    } catch (error) {
      // The SDK refuses a method for which it has no result, such as a notification.
      if (!(error instanceof TypeError)) throw error;
    }
  }
}
