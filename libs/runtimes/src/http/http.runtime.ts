import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#calls';
import type { HttpBinding, JsonObject } from '#contracts';
import { requestOf, type HttpRequest } from './http-request.js';
import { httpResult } from './http-result.js';
import { SignedFetch } from './signed-fetch.js';

const FILE_TYPES = /^(image|audio|video)\/|^application\/(pdf|zip|gzip)\b/;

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
    const request = requestOf(binding, call.args);
    const response = await this.signed.fetch(call, binding, request.url, await initOf(request));
    const contentType = response.headers.get('content-type') ?? '';
    if (!response.ok || !response.body || !FILE_TYPES.test(contentType)) return httpResult(response);
    const { size } = await call.attach({ name: 'reply', contentType }, response.body);
    return { output: `The reply is a file (${contentType}, ${size} bytes), kept as an artifact.` };
  }

  preview({ tool, args }: RunningCall): JsonObject {
    const { body, ...request } = requestOf(tool.binding as HttpBinding, args);
    return {
      ...request,
      body: body instanceof FormData ? [...body.keys()].map((name) => `${name}=…`).join('&') : body,
    };
  }
}
