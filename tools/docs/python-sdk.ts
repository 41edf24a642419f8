// The generated parts of the Python SDK: its models, errors and typed routes, and the sync twin of its async client.
import { readFileSync } from 'node:fs';
import { shippedPath } from '#platform/config';
import { PROBLEM_STATUS } from '#shared/contracts';
import { joinUnion, PythonModels, toPascalCase, type Schema } from './python-models.js';

type Content = Record<string, { schema?: Schema } | undefined>;

interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

interface Document {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

const PACKAGE = 'sdk/python/src/skillyard';
const JSON_TYPE = 'application/json';
const PREFIX = 'models.';

const withNotice = (source: string, code: string): string =>
  `# Generated from ${source} by \`npm run docs\`. Change that, not this file.\n# ruff: noqa: E501, I001, UP028\n\n${code}`;

/** Each method's documentation and body. */
const METHODS: Record<string, [about: string, body: string]> = {
  ...Object.fromEntries(
    ['get', 'post', 'put', 'patch', 'delete'].map((method) => [
      method,
      [
        'The JSON reply, or None for a 204.',
        `await self.request("${method.toUpperCase()}", path, **options)`,
      ],
    ]),
  ),
  list_all: ['Every item of a list, across its pages.', 'await self._read_pages(path, **options)'],
  events: ['Server-sent events, as they arrive.', 'self._read_events(path, **options)'],
};

function listArguments(
  models: PythonModels,
  hint: string,
  { parameters = [], requestBody }: Operation,
): string[] {
  const inUrl = Object.entries({ params: 'path', query: 'query' }).flatMap(([argument, place]) => {
    const fields = parameters.filter((parameter) => parameter.in === place);
    if (fields.length === 0) return [];
    const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
    const required = fields.filter((field) => field.required).map(({ name }) => name);
    const type = models.annotate({ properties, required }, hint + toPascalCase(argument), PREFIX);
    return `${argument}: ${type}${required.length > 0 ? '' : ' = ...'}`;
  });
  const content = requestBody?.content ?? {};
  const bodies = Object.values(content).map((media) =>
    models.annotate(media?.schema ?? {}, `${hint}Body`, PREFIX).replace(/^bytes$/, 'bytes | Path'),
  );
  const body =
    bodies.length > 0 ? [`${'multipart/form-data' in content ? 'form' : 'body'}: ${joinUnion(bodies)}`] : [];
  const named = [...inUrl, ...body];
  // A request with a key is retried, so only a route that honours the key accepts it.
  const options = parameters.some(({ name }) => name === 'Idempotency-Key') ? 'KeyedOptions' : 'Options';
  return [...(named.length > 0 ? ['*', ...named] : []), `**options: Unpack[${options}]`];
}

/** The reply type of each method that can make this request. */
function listReplies(
  document: Document,
  models: PythonModels,
  method: string,
  hint: string,
  { responses }: Operation,
): [string, string][] {
  const successes = Object.entries(responses).filter(([status]) => status.startsWith('2'));
  const findSchemas = (type: string): Schema[] =>
    successes.flatMap(([, { content }]) => content?.[type]?.schema ?? []);
  const annotate = (schema: Schema): string => models.annotate(schema, `${hint}Reply`, PREFIX);
  const [json, [event]] = [findSchemas(JSON_TYPE), findSchemas('text/event-stream')];
  const replies: [string, string][] = [];
  const types = [...json.map(annotate), ...('204' in responses ? ['None'] : [])];
  if (types.length > 0) replies.push([method, joinUnion(types)]);
  if (method !== 'get') return replies;
  const page = json[0]?.$ref?.split('/').at(-1) ?? '';
  const { items, nextCursor } = document.components.schemas[page]?.properties ?? {};
  if (items && nextCursor) replies.push(['list_all', annotate(items)]);
  if (event) replies.push(['events', `AsyncIterator[${annotate(event)}]`]);
  return replies;
}

function printRoutes(document: Document, models: PythonModels): string {
  const declare = (method: string): string => `    ${method === 'events' ? '' : 'async '}def ${method}`;
  // The MCP route is left out, because it may answer any request with a stream or with no body.
  const overloads = Object.entries(document.paths)
    .filter(([path]) => path !== '/mcp')
    .flatMap(([path, operations]) =>
      Object.entries(operations).flatMap(([verb, operation]) => {
        const hint = toPascalCase(`${verb} ${path.replace('/v1/', '')}`);
        const replies = listReplies(document, models, verb, hint, operation);
        const rest = replies.length > 0 ? listArguments(models, hint, operation).join(', ') : '';
        return replies.map(([method, reply]) => ({
          method,
          code: `    @overload\n${declare(method)}(self, path: Literal["${path}"], ${rest}) -> ${reply}: ...\n`,
        }));
      }),
    );
  const methods = Object.entries(METHODS).map(([method, [about, body]]) =>
    [
      ...overloads.filter((overload) => overload.method === method).map(({ code }) => code),
      `${declare(method)}(self, path: str, **options: Any) -> Any:\n        """${about}"""\n        return ${body}\n`,
    ].join(''),
  );
  return `from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Literal, Unpack, overload

from .. import models
from .._wire import KeyedOptions, Options
from .transport import AsyncTransport


class AsyncRoutes(AsyncTransport):
    """Every route of the OpenAPI document. The path template selects the types of the input and the reply."""

${methods.join('\n')}`;
}

function printErrors(): string {
  const classes = [...Object.keys(PROBLEM_STATUS), 'unreachable']
    .sort()
    .map((code) => `class ${toPascalCase(code)}Error(SkillyardError):\n    code = "${code}"\n`);
  return [`from ._error import SkillyardError\n`, ...classes].join('\n\n');
}

/** The client is written once, with `async`. This takes that out, as httpcore does for its own sync half. */
function removeAsync(code: string): string {
  return code
    .replace('from anyio import sleep', 'from time import sleep')
    .replace(/AsyncIterator, (?=Iterator)|asynccontextmanager, /g, '')
    .replace(/\b(?:async|await) |\bAsync(?=[A-Z])|\basync(?=contextmanager)/g, '')
    .replace(/\ba(close|read|iter_bytes)\b/g, '$1')
    .replace(/__a(enter|exit)__/g, '__$1__');
}

/** Each file's text, by its path in the repository. */
export function generatePythonSdk(openApiJson: string): Record<string, string> {
  const document = JSON.parse(openApiJson) as Document;
  const models = new PythonModels(document.components.schemas);
  const routes = withNotice('the routes', printRoutes(document, models));
  const twins = ['client.py', 'transport.py'].map((name) => {
    const code = readFileSync(shippedPath(`${PACKAGE}/_async/${name}`), 'utf8');
    return [`${PACKAGE}/_sync/${name}`, withNotice(`_async/${name}`, removeAsync(code))] as const;
  });
  return {
    [`${PACKAGE}/models.py`]: withNotice('the routes', models.print()),
    [`${PACKAGE}/errors.py`]: withNotice('the list of error codes', printErrors()),
    [`${PACKAGE}/_async/routes.py`]: routes,
    [`${PACKAGE}/_sync/routes.py`]: removeAsync(routes),
    ...Object.fromEntries(twins),
  };
}
