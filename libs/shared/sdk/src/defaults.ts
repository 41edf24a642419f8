import type { ClientOptions } from './transport.js';

const DEFAULT_URL = 'http://127.0.0.1:9090';

/** The part of Node's `process` in use, declared here because the console is compiled without Node's types. */
interface NodeProcess {
  env: Record<string, string | undefined>;
  getBuiltinModule?: {
    (name: 'fs'): {
      existsSync: (file: string) => boolean;
      readFileSync: (file: string, as: 'utf8') => string;
    };
    (name: 'os'): { homedir: () => string };
  };
}

/** Absent in a browser, which is also why Node's modules are not imported. */
const nodeProcess = (globalThis as { process?: NodeProcess }).process;

function fromHome(path: string): string | undefined {
  if (!nodeProcess?.getBuiltinModule) return undefined;
  const { existsSync, readFileSync } = nodeProcess.getBuiltinModule('fs');
  const home = nodeProcess.env.SKILLYARD_HOME || `${nodeProcess.getBuiltinModule('os').homedir()}/.skillyard`;
  const file = `${home}/${path}`;
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

/** The local home's admin key goes only to that home's server, and never stands in for a key that came out undefined. */
export function withDefaults(options: Partial<ClientOptions>): ClientOptions {
  const url = options.url ?? nodeProcess?.env.SKILLYARD_URL;
  const key = options.key ?? nodeProcess?.env.SKILLYARD_KEY;
  const tenant = options.tenant ?? nodeProcess?.env.SKILLYARD_TENANT;
  if (url) return { ...options, url, key, tenant };
  const server = JSON.parse(fromHome('server.json') ?? '{}') as { url?: string };
  const adminKey = server.url && !('key' in options) ? fromHome('keys/admin') : undefined;
  return { ...options, url: server.url ?? DEFAULT_URL, key: key ?? adminKey, tenant };
}
