import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#execution/calls';
import type { HttpBinding, JsonObject } from '#shared/contracts';
import { CallFiles } from '../files/call-files.js';
import { encodeRequest, previewRequest } from './encode-request.js';
import { withExactIntegers } from './exact-integers.js';
import { buildRequest, type HttpRequest } from './http-request.js';
import { httpResult } from './http-result.js';
import { summarizeResponse } from './response-summary.js';
import { AuthenticatedFetch } from './authenticated-fetch.js';

function buildCallRequest({ tool, args }: RunningCall): HttpRequest {
  return buildRequest(tool.binding as HttpBinding, withExactIntegers(tool.inputSchema, args));
}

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
    const request = buildCallRequest(call);
    const declared = typeof binding.argumentsIn === 'object' ? binding.argumentsIn.replyHeaders : [];
    return this.files.using(call, async (open) => {
      const response = await this.authenticated.fetch(
        call,
        binding,
        request.url,
        await encodeRequest(request, open),
      );
      return { ...(await httpResult(call, response)), response: summarizeResponse(response, declared) };
    });
  }

  preview(call: RunningCall): JsonObject {
    return previewRequest(buildCallRequest(call));
  }
}
