import type { HttpAuth, HttpBinding, PythonBinding, Tool, WasmBinding } from '#shared/contracts';
import type { Endpoint, Manifest } from './manifest-schema.js';
import { paramsToSchema } from './params.js';

/** The code that serves all of a manifest's endpoints. */
export type Implementation = PythonBinding | WasmBinding;

const HTTP_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];
const WASM_TIMEOUT_MS = 5000;

export function readAuth({ auth }: Manifest, secret: string): HttpAuth | undefined {
  switch (auth.type) {
    case 'none':
      return undefined;
    case 'bearer':
      return { type: 'bearer', secret };
    case 'oauth2':
      // Without a token URL there is no grant to run, so the secret is the access token itself.
      return auth.token_url
        ? {
            type: 'oauth2',
            secret,
            authorizeUrl: auth.authorize_url,
            tokenUrl: auth.token_url,
            scopes: auth.scopes,
          }
        : { type: 'bearer', secret };
    case 'api_key': {
      const name = auth.api_key_header || 'Authorization';
      return { type: /^(?!authorization$)[^A-Z-]+$/.test(name) ? 'query' : 'header', name, secret };
    }
  }
}

function readTimeout(given: Endpoint | Manifest): number | undefined {
  const seconds = given.timeout_seconds ?? given.timeout ?? given.timeout_s ?? given.manual_timeout_s;
  return seconds === undefined ? given.timeout_ms : seconds * 1000;
}

function whyNotHttp({ method, url }: Endpoint): string | undefined {
  if (method === 'WS_EXECUTE') return "It runs on a hardware node of FERAL's own host.";
  if (/^(daemon:|local_daemon)/.test(url)) return "It needs the daemon of FERAL's own host.";
  if (HTTP_METHODS.includes(method) && /^https?:\/\/[^/]/i.test(url)) return undefined;
  return `It is served by FERAL's own host (${`${method} ${url}`.trim()}), and the skill has no impl.py for it.`;
}

type ToolExecution = Pick<Tool, 'tier' | 'lane' | 'binding' | 'readOnly' | 'unavailable'>;

function toHttpExecution(endpoint: Endpoint, auth: HttpAuth | undefined): ToolExecution {
  const { method, url } = endpoint;
  const unavailable = whyNotHttp(endpoint);
  const readOnly = !unavailable && ['GET', 'HEAD'].includes(method);
  const argumentsIn = readOnly || method === 'DELETE' ? 'query' : 'json';
  const binding: HttpBinding = { runtime: 'http', method, url, argumentsIn, auth };
  return { tier: readOnly ? 'MONITORED' : 'CONTROLLED', lane: 'in-process', binding, readOnly, unavailable };
}

export function toTool(endpoint: Endpoint, manifest: Manifest, auth?: HttpAuth, code?: Implementation): Tool {
  const execution: ToolExecution = code
    ? { tier: 'CONTROLLED', lane: 'sandbox', binding: code }
    : toHttpExecution(endpoint, auth);
  const brand = manifest.brand?.name ? `[${manifest.brand.name}] ` : '';
  const returns = endpoint.returns_description ? ` Returns: ${endpoint.returns_description}` : '';
  return {
    id: endpoint.id,
    description: brand + (endpoint.description || manifest.description) + returns,
    inputSchema: paramsToSchema(endpoint.params, code ? '' : endpoint.url),
    ...execution,
    readOnly: endpoint.read_only_hint || execution.readOnly,
    asks: endpoint.requires_user_approval || endpoint.safety_tier === 'confirm' ? 'default' : undefined,
    unavailable:
      endpoint.safety_tier === 'deny' ? 'Its manifest sets safety_tier to "deny".' : execution.unavailable,
    timeoutMs:
      readTimeout(endpoint) ??
      readTimeout(manifest) ??
      (code?.runtime === 'wasm' ? WASM_TIMEOUT_MS : undefined),
  };
}
