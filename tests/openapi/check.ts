import { execFile } from 'node:child_process';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
// @ts-expect-error It has no types.
import swagger2openapi from 'swagger2openapi';
import { parse } from 'yaml';
import { checkArguments } from '#execution/catalog';
import { errorMessage, type HttpBinding, type Tool } from '#shared/contracts';
import { loadSkill, decodeText } from '#shared/formats';
import { encodeRequest } from '#execution/runtimes';
import { buildRequest } from '../../libs/execution/runtimes/src/http/http-request.js';
import { pythonWithPackages } from './python.js';
import { sampleArguments } from './sample.js';

/** Nothing is sent to it. */
const BASE_URL = 'http://api.test';

/** The request that a tool makes of arguments which follow only the schema that a model is shown. */
async function sampleRequest({ id, inputSchema, binding }: Tool, withOptional: boolean) {
  const args = await checkArguments(
    'check',
    { name: id, inputSchema },
    await sampleArguments(inputSchema, withOptional),
  );
  const request = buildRequest(binding as HttpBinding, args);
  const { headers, body, upload } = await encodeRequest(request, async ({ field, bytes }: any) => ({
    name: field,
    contentType: 'application/octet-stream',
    size: bytes.length,
    read: () => [bytes],
  }));
  const bytes = upload ? await buffer(Readable.from(upload.read())) : Buffer.from((body as string) ?? '');
  return {
    method: request.method,
    url: request.url,
    path: (binding as HttpBinding).url.slice(BASE_URL.length),
    headers: Object.fromEntries(new Headers(headers)),
    body: bytes.toString('base64'),
  };
}

async function validate(document: any, requests: object[]): Promise<string[][]> {
  const converted = document.swagger
    ? (await swagger2openapi.convertObj(document, { patch: true, warnOnly: true, anchors: true })).openapi
    : document;
  const run = promisify(execFile)(pythonWithPackages(), ['tests/openapi/validate.py'], {
    maxBuffer: 2 ** 28,
  });
  run.child.stdin!.end(JSON.stringify({ document: converted, requests }));
  return JSON.parse((await run).stdout);
}

/** Builds a call for every operation of a document, and has an independent validator judge each request. */
export async function checkDocument(content: Uint8Array, { withOptional = false } = {}) {
  const text = decodeText(content);
  const isJson = /^\s*\{/.test(text);
  const { tools } = loadSkill(
    new Map([
      [isJson ? 'openapi.json' : 'openapi.yaml', content],
      ['connector.json', Buffer.from(JSON.stringify({ name: 'api', baseUrl: BASE_URL }))],
    ]),
  ).skill;
  const faults: Record<string, string> = {};
  const requests = new Map<string, object>();
  for (const tool of tools) {
    try {
      if (tool.unavailable) throw new Error(tool.unavailable);
      requests.set(tool.id, await sampleRequest(tool, withOptional));
    } catch (error) {
      faults[tool.id] = `No request was made. ${errorMessage(error)}`;
    }
  }
  const verdicts = await validate(isJson ? JSON.parse(text) : parse(text, { merge: true }), [
    ...requests.values(),
  ]);
  [...requests.keys()].forEach((id, index) => {
    if (verdicts[index]!.length > 0) faults[id] = verdicts[index]!.join(' ');
  });
  const valid = tools.length - Object.keys(faults).length;
  return { operations: tools.length, valid, share: valid / tools.length, faults };
}
