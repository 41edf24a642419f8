import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

export const document = JSON.parse(readFileSync('docs/openapi.json', 'utf8'));

// Formats are left to the patterns beside them. Each component is compiled once, when a reply first needs it.
const ajv = new Ajv2020({
  strict: false,
  validateSchema: false,
  validateFormats: false,
  inlineRefs: false,
  code: { optimize: false },
}).addSchema({ components: { schemas: document.components.schemas } }, 'openapi');

/** Fixed paths come first, as in the router: `/v1/skills/check` is not the skill "check". */
const routes = Object.keys(document.paths)
  .sort((a, b) => Number(a.includes('{')) - Number(b.includes('{')))
  .map((path) => ({
    path,
    pattern: new RegExp(`^${path.replace('{path}', '.*').replace(/\{\w+\}/g, '[^/]*')}$`),
  }));

function findOperation(method: string, url: string) {
  const [path = ''] = url.split('?');
  return routes
    .filter(({ pattern }) => pattern.test(path))
    .map((route) => document.paths[route.path][method.toLowerCase()])
    .find(Boolean);
}

function parseEvents(text: string): unknown[] {
  return [...text.matchAll(/^(?:id: (.*)\n)?event: (.*)\ndata: (.*)\n\n/gm)].map(([, id, event, data]) => ({
    ...(id && { id }),
    event,
    data: JSON.parse(data!),
  }));
}

/** The values that a body's schema describes: the body itself, or each item of a stream. */
function parseValues(type: string, text: string): unknown[] {
  if (type === 'text/event-stream') return parseEvents(text);
  const lines = type === 'application/x-ndjson' ? text.split('\n').filter(Boolean) : [text];
  return lines.map((line) => JSON.parse(line));
}

/** How a reply departs from the committed OpenAPI document, if it does. Paths outside the document pass. */
export function findDeparture(
  method: string,
  url: string,
  { status, headers }: Pick<Response, 'status' | 'headers'>,
  bytes: Buffer,
): string | undefined {
  const responses = findOperation(method, url)?.responses;
  if (!responses) return undefined;
  const listed = responses[status] ?? (status >= 400 ? responses.default : undefined);
  if (!listed) return 'the status is not listed';
  const { content } = listed.$ref ? document.components.responses[listed.$ref.split('/').pop()] : listed;
  if (!content) return bytes.length > 0 ? 'no body is described' : undefined;
  const [type = ''] = (headers.get('content-type') ?? '').split(';');
  const { schema } = content[type] ?? content['*/*'] ?? {};
  if (!schema) return `the type "${type}" is not listed`;
  if (!schema.$ref) return undefined;
  const validate = ajv.getSchema(`openapi${schema.$ref}`)!;
  if (parseValues(type, bytes.toString()).every((value) => validate(value))) return undefined;
  return validate
    .errors!.map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`)
    .join('; ');
}
