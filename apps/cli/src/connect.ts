import { Skillyard } from '#shared/sdk';
import { loadConfig, localUrl } from '#platform/config';
import { Home } from './local/index.js';

function clientWith(key: string | undefined, variable: string): Skillyard {
  if (key) return new Skillyard({ url: gatewayUrl(), key, retries: 3 });
  throw new Error(
    loadConfig().url
      ? `No key was found for ${gatewayUrl()}. Set ${variable}.`
      : `No key was found. Start Skillyard here with "skillyard serve", or set SKILLYARD_URL and ${variable}.`,
  );
}

export function localHome(): Home {
  return new Home(loadConfig().home);
}

const ownUrl = (): string => localHome().running()?.url ?? localUrl(loadConfig());
const canonicalOrigin = (url: string): string =>
  new URL(url).origin.replace(/\/\/localhost(?=:|$)/, '//127.0.0.1');

export function gatewayUrl(): string {
  return loadConfig().url ?? ownUrl();
}

/** This install's own keys are sent to no other server. */
function isOwnGateway(): boolean {
  const { publicUrl } = loadConfig();
  return [ownUrl(), publicUrl].some((own) => own && canonicalOrigin(own) === canonicalOrigin(gatewayUrl()));
}

export function ownAdminKey(): string | undefined {
  return loadConfig().firstAdminKey ?? localHome().key('admin');
}

export function tenantKey(): string | undefined {
  return loadConfig().key ?? (isOwnGateway() ? ownAdminKey() : undefined);
}

export function connect(): Skillyard {
  return clientWith(tenantKey(), 'SKILLYARD_KEY');
}

export function connectAsOperator(): Skillyard {
  const { operatorKey, url, key } = loadConfig();
  const own = isOwnGateway() ? localHome().key('operator') : undefined;
  return clientWith(operatorKey ?? (url && key ? key : own), 'SKILLYARD_OPERATOR_KEY');
}
