import { hash } from 'node:crypto';
import {
  asArray,
  asObject,
  errorMessage,
  isJsonObject,
  normalizeToolName,
  type JsonObject,
} from '#shared/contracts';
import { asString, dereference } from './document.js';
import { slugify } from './names.js';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete', 'options'];
/** The fields of a path that are not operations. */
const PATH_FIELDS = /^(x-|(summary|description|servers|parameters|additionalOperations)$)/i;
/** For one path. Each entry repeats the path, which may be long. */
const MAX_UNSUPPORTED = 20;

export interface Entry {
  id: string;
  method: string;
  path: string;
  item: JsonObject;
  operation: JsonObject;
  /** The warning for an operation that cannot become a tool. */
  omission?: string;
}

/** The names by which `include` and `exclude` know an operation. */
export function filterNames({ id, method, path, operation }: Entry): string[] {
  const tags = asArray(operation.tags).map((tag) => `tag:${asString(tag)}`);
  return [id, asString(operation.operationId), `${method} ${path}`, ...tags];
}

/** The operations under keys that are not in `METHODS`. OpenAPI 3.2 has more in `additionalOperations`. */
function listUnsupported(item: JsonObject): [method: string, operation: unknown][] {
  return [
    ...Object.entries(item).filter(([key]) => !METHODS.includes(key) && !PATH_FIELDS.test(key)),
    ...Object.entries(asObject(item.additionalOperations)),
  ]
    .filter(([, operation]) => isJsonObject(operation))
    .slice(0, MAX_UNSUPPORTED);
}

export function listOperations(document: JsonObject, warnings: string[]): Entry[] {
  const taken = new Set<string>();
  return Object.entries(asObject(document.paths)).flatMap(([path, given]) => {
    if (path.startsWith('x-')) return [];
    let item: JsonObject = {};
    try {
      item = { ...asObject(given), ...dereference(document, given) };
    } catch (error) {
      warnings.push(`${path} is left out. ${errorMessage(error)}`);
    }
    const toEntry = (method: string, value: unknown): Entry => {
      const operation = asObject(value);
      const id = slugify(asString(operation.operationId), 100) || slugify(`${method} ${path}`, 100);
      return { id, method: method.toUpperCase(), path, item, operation };
    };
    const supported = METHODS.filter((method) => item[method]).map((method) => {
      const entry = toEntry(method, item[method]);
      if (!path.startsWith('/'))
        return { ...entry, omission: `${entry.method} ${path} is left out. A path must start with "/".` };
      if (taken.has(normalizeToolName(entry.id)))
        entry.id += `_${hash('sha256', `${method} ${path}`).slice(0, 8)}`;
      taken.add(normalizeToolName(entry.id));
      return entry;
    });
    const unsupported = listUnsupported(item).map(([method, operation]) => ({
      ...toEntry(method, operation),
      omission: `${method} ${path} is left out. Only these keys of a path become tools: ${METHODS.join(', ')}.`,
    }));
    return [...supported, ...unsupported];
  });
}

/** An operation's parameters, with those that its path gives it. */
export function listParameters(document: JsonObject, { item, operation }: Entry): JsonObject[] {
  const all = [...asArray(item.parameters), ...asArray(operation.parameters)].map((parameter) =>
    dereference(document, parameter),
  );
  return [
    ...new Map(all.map((parameter) => [JSON.stringify([parameter.in, parameter.name]), parameter])).values(),
  ];
}
