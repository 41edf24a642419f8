import { Skillyard } from '#client';
import { loadConfig, localUrlOf } from '#config';
import { Home } from '#local';

function clientWith(key: string | undefined, hint: string): Skillyard {
  if (!key) throw new Error(`No key was found. Start Skillyard here with "skillyard serve", or set ${hint}.`);
  return new Skillyard({ url: gatewayUrl(), key, retries: 3 });
}

export function localHome(): Home {
  return new Home(loadConfig().home);
}

export function gatewayUrl(): string {
  const config = loadConfig();
  return config.url ?? localHome().running()?.url ?? localUrlOf(config);
}

export function tenantKey(): string | undefined {
  const { key, firstAdminKey } = loadConfig();
  return key ?? firstAdminKey ?? localHome().key('admin');
}

export function connect(): Skillyard {
  return clientWith(tenantKey(), 'SKILLYARD_URL and SKILLYARD_KEY');
}

export function connectAsOperator(): Skillyard {
  const { operatorKey, url, key } = loadConfig();
  // The local operator key is for the local server only.
  return clientWith(
    operatorKey ?? (url && key ? key : localHome().key('operator')),
    'SKILLYARD_OPERATOR_KEY',
  );
}
