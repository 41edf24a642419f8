import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#calls';
import { isJsonObject, type JsonObject } from '#contracts';
import { Gate } from '#egress';
import { httpResult, summarizeResponse } from '#runtimes';
import { defineTool, type CallOf } from '../builtin.js';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];
const CONTENT_TYPES = {
  json: 'application/json',
  form: 'application/x-www-form-urlencoded',
  text: 'text/plain; charset=utf-8',
};

const input = z.object({
  url: z.string().describe('A full http:// or https:// address.'),
  method: z
    .enum([...METHODS, ...METHODS.map((method) => method.toLowerCase())])
    .default('GET')
    .describe('The HTTP method.'),
  body: z
    .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())])
    .optional()
    .describe('Text is sent as it is; an object is encoded as content_type says.'),
  headers: z.record(z.string(), z.string()).optional().describe('Header names and values.'),
  content_type: z.enum(['json', 'form', 'text']).default('json').describe('What the body is.'),
});
type Args = z.output<typeof input>;

function encode({ body, content_type }: Args): string | undefined {
  if (body === undefined || typeof body === 'string') return body || undefined;
  if (content_type !== 'form' || !isJsonObject(body)) return JSON.stringify(body);
  const fields = Object.entries(body).map(([name, value]): [string, string] => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  return new URLSearchParams(fields).toString();
}

function requestOf(args: Args): {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
} {
  const body = encode(args);
  const headers = new Headers(args.headers);
  if (body !== undefined && !headers.has('content-type'))
    headers.set('content-type', CONTENT_TYPES[args.content_type]);
  return { url: args.url, method: args.method.toUpperCase(), headers: Object.fromEntries(headers), body };
}

@Injectable()
export class HttpRequestTool implements Runtime {
  static readonly tool = defineTool({
    name: 'http_request',
    description: 'Sends an HTTP request to a public address and gives the status and body of the reply.',
    tier: 'RESTRICTED',
    input,
  });

  constructor(private readonly gate: Gate) {}

  async run(call: CallOf<typeof input>): Promise<ToolResult> {
    const { url, ...request } = requestOf(call.args);
    const response = await this.gate.fetch(url, request, call.egress);
    const { status } = response;
    const head = { status, headers: Object.fromEntries(response.headers) };
    const result = await httpResult(call, response);
    return {
      ...result,
      output: `HTTP ${status}\n${result.output}`,
      data: { ...head, body: result.data },
      dataJson: result.dataJson && `${JSON.stringify(head).slice(0, -1)},"body":${result.dataJson}}`,
      response: summarizeResponse(response),
    };
  }

  preview({ args }: CallOf<typeof input>): JsonObject {
    return requestOf(args);
  }
}
