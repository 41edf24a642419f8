import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#calls';
import type { HttpBinding, JsonObject } from '#contracts';
import { withExactIntegers } from './exact-integers.js';
import { requestOf, type HttpRequest } from './http-request.js';
import { httpResult } from './http-result.js';
import { summarizeResponse } from './response-summary.js';
import { SignedFetch } from './signed-fetch.js';

function requestFor({ tool, args }: RunningCall): HttpRequest {
  return requestOf(tool.binding as HttpBinding, withExactIntegers(tool.inputSchema, args));
}

/** Multipart becomes bytes here, so that the same request can be sent twice. */
async function initOf({ method, headers, body }: HttpRequest): Promise<RequestInit> {
  if (!(body instanceof FormData)) return { method, headers, body };
  const encoded = new Response(body);
  return {
    method,
    headers: { ...headers, ...Object.fromEntries(encoded.headers) },
    body: await encoded.bytes(),
  };
}

/** Runs tools that are one HTTP request. */
@Injectable()
export class HttpRuntime implements Runtime {
  constructor(
    private readonly signed: SignedFetch,
    runtimes: Runtimes,
  ) {
    runtimes.register('http', this);
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const binding = call.tool.binding as HttpBinding;
    const request = requestFor(call);
    const response = await this.signed.fetch(call, binding, request.url, await initOf(request));
    const declared = typeof binding.argumentsIn === 'object' ? binding.argumentsIn.replyHeaders : [];
    return { ...(await httpResult(call, response)), response: summarizeResponse(response, declared) };
  }

  preview(call: RunningCall): JsonObject {
    const { body, ...request } = requestFor(call);
    return {
      ...request,
      body: body instanceof FormData ? [...body.keys()].map((name) => `${name}=…`).join('&') : body,
    };
  }
}
