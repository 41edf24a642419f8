import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { fileReferenceSchema, isJsonObject, parseUrl, Problem, type JsonObject } from '#shared/contracts';
import { Gate } from '#platform/egress';
import {
  CallFiles,
  encodeRequest,
  httpResult,
  parseFileArgument,
  previewRequest,
  HOST_NOTE,
  statusLine,
  summarizeResponse,
  type HttpRequest,
} from '#execution/runtimes';
import { defineTool, type BuiltinCall } from '../builtin.js';

const MAX_HEADERS = 1000;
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
  file: fileReferenceSchema
    .optional()
    .describe('A file to send as the body: give one of path, artifact and base64.'),
  headers: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      `Header names and values, at most ${MAX_HEADERS}. Host, Content-Length and Sec-Fetch-Mode cannot be chosen.`,
    ),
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

/** A line for the output if another Host was asked for, since `fetch` always sends the host of the address. */
function noteOtherHost({ url, headers }: Args): string {
  const [address, given] = [parseUrl(url), new Headers(headers).get('host')];
  if (!address || given === null) return '';
  const host = parseUrl(`${address.protocol}//${given}`)?.host;
  return host === address.host || host === address.hostname ? '' : HOST_NOTE;
}

function buildRequest(args: Args): HttpRequest {
  const { url, file } = args;
  const method = args.method.toUpperCase();
  const text = encode(args);
  if (Object.keys(args.headers ?? {}).length > MAX_HEADERS)
    throw new Problem('invalid_arguments', `headers: give at most ${MAX_HEADERS}.`);
  const headers = new Headers(args.headers);
  // `fetch` sets these itself, so a dry run must not show the given values.
  for (const name of ['host', 'content-length', 'sec-fetch-mode']) headers.delete(name);
  if (file && text !== undefined) throw new Problem('invalid_arguments', 'Give either body or file.');
  if (file && ['GET', 'HEAD'].includes(method))
    throw new Problem('invalid_arguments', `file: needs a method such as POST or PUT, not ${method}.`);
  if (text !== undefined && !headers.has('content-type'))
    headers.set('content-type', CONTENT_TYPES[args.content_type]);
  const body = file ? { file: parseFileArgument('file', file) } : text;
  return { url, method, headers: Object.fromEntries(headers), body };
}

async function readReply(call: BuiltinCall<typeof input>, response: Response): Promise<ToolResult> {
  const { status } = response;
  const headers = Object.fromEntries(response.headers);
  // Iterating joins every repeated header but this one. A cookie may hold a comma, so they are listed too.
  const setCookies = response.headers.getSetCookie();
  const head =
    setCookies.length > 0
      ? { status, headers: { ...headers, 'set-cookie': setCookies.join(', ') }, setCookies }
      : { status, headers };
  const result = await httpResult(call, response);
  return {
    ...result,
    output: statusLine(status) + noteOtherHost(call.args) + result.output,
    data: { ...head, body: result.data },
    dataJson: result.dataJson && `${JSON.stringify(head).slice(0, -1)},"body":${result.dataJson}}`,
    response: summarizeResponse(response),
  };
}

@Injectable()
export class HttpRequestTool implements Runtime {
  static readonly tool = defineTool({
    name: 'http_request',
    description: 'Sends an HTTP request to a public address and gives the status and body of the reply.',
    tier: 'RESTRICTED',
    input,
  });

  constructor(
    private readonly gate: Gate,
    private readonly files: CallFiles,
  ) {}

  run(call: BuiltinCall<typeof input>): Promise<ToolResult> {
    const request = buildRequest(call.args);
    return this.files.using(call, async (open) =>
      readReply(
        call,
        await this.gate.fetch(
          request.url,
          { ...(await encodeRequest(request, open)), refusesMovedPost: true },
          call.egress,
        ),
      ),
    );
  }

  preview({ args }: BuiltinCall<typeof input>): JsonObject {
    return previewRequest(buildRequest(args));
  }
}
