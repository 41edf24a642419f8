import { OverrunError, runInlineFirst, type JobFor } from '#platform/process';
import type { RunningCall } from '#execution/calls';
import { Problem, type HttpBinding } from '#shared/contracts';
import { buildBoundedRequest, type HttpRequest } from './http-request.js';

const BUILD: JobFor<typeof buildBoundedRequest> = {
  module: 'dist/libs/execution/runtimes/src/http/http-request.js',
  name: 'buildBoundedRequest',
  timeoutMs: 5000,
};

/** Under a deadline, since the cost is the product of what the tool's definition and its arguments hold. */
export async function buildCallRequest({ tenant, tool, args }: RunningCall): Promise<HttpRequest> {
  const input = { binding: tool.binding as HttpBinding, inputSchema: tool.inputSchema, args };
  try {
    return await runInlineFirst(BUILD, buildBoundedRequest, tenant.id, input);
  } catch (error) {
    if (!(error instanceof OverrunError)) throw error;
    throw new Problem('too_large', `The request could not be built from these arguments. ${error.message}.`);
  }
}
