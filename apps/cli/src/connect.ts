import { Skillyard } from '#shared/sdk';
import { loadConfig, localUrl } from '#platform/config';
import { Home } from './local/home.js';
import { readLogin, type SavedLogin } from './login/saved-login.js';

function createClient(key: string | undefined, variable: string, url: string): Skillyard {
  if (key) return new Skillyard({ url, key, tenant: loadConfig().tenant, retries: 3 });
  throw new Error(
    loadConfig().url
      ? `No key was found for ${url}. Set ${variable}.`
      : `No key was found. Start Skillyard here with "skillyard serve", or set SKILLYARD_URL and ${variable}.`,
  );
}

export function localHome(): Home {
  return new Home(loadConfig().home);
}

const findLocalGatewayUrl = (): string => localHome().running()?.url ?? localUrl(loadConfig());
const canonicalOrigin = (url: string): string =>
  new URL(url).origin.replace(/\/\/localhost(?=:|$)/, '//127.0.0.1');

/** The gateway that the settings name, whoever has logged in. Keys go to no other. */
export function configuredUrl(): string {
  return loadConfig().url ?? findLocalGatewayUrl();
}

/** The saved login, unless the settings name a key or another server. */
export function findLogin(): SavedLogin | undefined {
  const { url, key } = loadConfig();
  const login = key ? undefined : readLogin(localHome());
  return login && (!url || canonicalOrigin(url) === canonicalOrigin(login.url)) ? login : undefined;
}

export function gatewayUrl(): string {
  return findLogin()?.url ?? configuredUrl();
}

/** This install's own keys are sent to no other server. */
function isOwnGateway(): boolean {
  const { publicUrl } = loadConfig();
  return [findLocalGatewayUrl(), publicUrl].some(
    (own) => own && canonicalOrigin(own) === canonicalOrigin(configuredUrl()),
  );
}

export function ownAdminKey(): string | undefined {
  return loadConfig().firstAdminKey ?? localHome().key('admin');
}

export function tenantKey(): string | undefined {
  return loadConfig().key ?? findLogin()?.token ?? (isOwnGateway() ? ownAdminKey() : undefined);
}

export function connect(): Skillyard {
  return createClient(tenantKey(), 'SKILLYARD_KEY', gatewayUrl());
}

export function connectAsOperator(): Skillyard {
  const { operatorKey, url, key } = loadConfig();
  const own = isOwnGateway() ? localHome().key('operator') : undefined;
  return createClient(operatorKey ?? (url && key ? key : own), 'SKILLYARD_OPERATOR_KEY', configuredUrl());
}
