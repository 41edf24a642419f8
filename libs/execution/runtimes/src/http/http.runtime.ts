import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#execution/calls';
import type { HttpBinding, JsonObject } from '#shared/contracts';
import { CallFiles } from '../files/call-files.js';
import { encodeRequest, previewRequest } from './encode-request.js';
import { httpResult } from './http-result.js';
import { buildCallRequest } from './request-job.js';
import { summarizeResponse } from './response-summary.js';
import { AuthenticatedFetch } from './authenticated-fetch.js';

/** Runs tools that are one HTTP request. */
@Injectable()
export class HttpRuntime implements Runtime {
  constructor(
    private readonly authenticated: AuthenticatedFetch,
    private readonly files: CallFiles,
    runtimes: Runtimes,
  ) {
    runtimes.register('http', this);
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const binding = call.tool.binding as HttpBinding;
    const request = await buildCallRequest(call);
    const declared = typeof binding.argumentsIn === 'object' ? binding.argumentsIn.replyHeaders : [];
    return this.files.using(call, async (open) => {
      const response = await this.authenticated.fetch(call, binding, request.url, {
        ...(await encodeRequest(request, open)),
        refusesMovedPost: true,
      });
      return { ...(await httpResult(call, response)), response: summarizeResponse(response, declared) };
    });
  }

  async preview(call: RunningCall): Promise<JsonObject> {
    return previewRequest(await buildCallRequest(call));
  }
}
