import {
  KIB,
  limitTotalChars,
  type TextCounter,
  httpUrlSchema,
  asArray,
  asObject,
  parseUrl,
  type JsonObject,
} from '#shared/contracts';
import { asString } from './document.js';

/** `api.example.com/v1` is a relative path by the standard, but is never meant as one. */
const BARE_HOST = /^([a-z\d-]{1,63}\.){1,10}[a-z]{2,63}(:\d+)?(\/|$)/i;

const MAX_FILLED_CHARS = 64 * KIB;

function swaggerAddress({ host, basePath, schemes }: JsonObject, documentUrl?: string): string {
  const path = asString(basePath);
  if (!host) return path || '/';
  const offered =
    asArray(schemes).map(asString).join() || (documentUrl?.startsWith('http:') ? 'http' : 'https');
  const origin = asString(host).includes('://') ? '' : `${offered === 'http' ? 'http' : 'https'}://`;
  return `${origin}${asString(host).replace(/\/$/, '')}${/^[^/]/.test(path) ? '/' : ''}${path}`;
}

function serverAddress(server: unknown, count: TextCounter): string {
  const { url, variables } = asObject(server);
  return asString(url)
    .trim()
    .replace(/\{([^{}]+)\}/g, (placeholder, name: string) => {
      const variable = asObject(asObject(variables)[name]);
      const value = variable.default ?? asArray(variable.enum)[0];
      return typeof value === 'string' || typeof value === 'number' ? count(String(value)) : placeholder;
    });
}

function resolveAddress(address: string, documentUrl?: string): string | undefined {
  if (address.includes('{')) return undefined;
  if (BARE_HOST.test(address)) return `https://${address}`;
  const base = documentUrl ?? (address.startsWith('//') ? 'https://host' : undefined);
  const resolved = parseUrl(address) ? address : parseUrl(address || '/', base)?.href;
  return httpUrlSchema.safeParse(resolved).data;
}

/**
 * The first server with a usable address. `holders` are an operation, its path and the document, of which the first
 * that lists any servers counts. A relative address is resolved against the one that the document came from.
 */
export function findServer(
  document: JsonObject,
  holders: JsonObject[],
  documentUrl?: string,
): string | undefined {
  const servers = [...holders, document]
    .map(({ servers }) => asArray(servers))
    .find(({ length }) => length > 0);
  const count = limitTotalChars(
    MAX_FILLED_CHARS,
    `The servers' variables add over ${MAX_FILLED_CHARS} characters to their addresses.`,
  );
  const addresses = document.swagger
    ? [swaggerAddress(document, documentUrl)]
    : (servers?.map((server) => serverAddress(server, count)) ?? ['/']);
  return addresses.map((address) => resolveAddress(address, documentUrl)).find(Boolean);
}

/** A server's query goes after the operation's path, which may have a query or a fragment of its own. */
export function joinAddress(server: string, path: string): string {
  const [, start = '', query] = /^([^?#]*)\??([^#]*)/.exec(server) ?? [];
  const end = query ? path.replace(/\?|(?=#)|$/, (mark) => `?${query}${mark && '&'}`) : path;
  return start.replace(/\/$/, '') + end;
}
