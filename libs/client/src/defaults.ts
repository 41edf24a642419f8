import type { ClientOptions } from './transport.js';

const DEFAULT_URL = 'http://127.0.0.1:9090';

/** Absent in a browser, which is also why Node's modules are not imported. */
const node = (globalThis as { process?: Partial<NodeJS.Process> }).process;

function fromHome(...path: string[]): string | undefined {
  if (!node?.getBuiltinModule) return undefined;
  const { existsSync, readFileSync } = node.getBuiltinModule('node:fs');
  const { join } = node.getBuiltinModule('node:path');
  const home = node.env?.SKILLYARD_HOME || join(node.getBuiltinModule('node:os').homedir(), '.skillyard');
  const file = join(home, ...path);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

/** The local home's admin key goes only to that home's server, and never stands in for a key that came out undefined. */
export function withDefaults(options: Partial<ClientOptions>): ClientOptions {
  const url = options.url ?? node?.env?.SKILLYARD_URL;
  const key = options.key ?? node?.env?.SKILLYARD_KEY;
  if (url) return { ...options, url, key };
  const server = JSON.parse(fromHome('server.json') ?? '{}') as { url?: string };
  const adminKey = server.url && !('key' in options) ? fromHome('keys', 'admin') : undefined;
  return { ...options, url: server.url ?? DEFAULT_URL, key: key ?? adminKey };
}
