// The two sections that a tenant has at most one of: its model and its single sign-on.
import { DEFAULT_BASE_URLS, MASK, MODEL_KEY_SECRET, type SecretInfo } from '#shared/contracts';
import { replaceCredentials } from '#shared/formats';
import { SkillyardError } from '#shared/sdk';
import type { ExportContext } from '../export-context.js';
import { describeFields, listChangedFields, type PlanContext, type Step } from '../plan-context.js';
import type { Wanted, Written } from '../schema.js';
import { mayHoldCredential } from './webhooks.js';

interface Steps {
  steps: Step[];
  removals: Step[];
}

function ignoreNotFound(error: unknown): undefined {
  if (error instanceof SkillyardError && error.code === 'not_found') return undefined;
  throw error;
}

function planRemoval(planning: PlanContext, kind: 'model' | 'sso'): Steps {
  const run = (): Promise<void> => planning.client.delete(`/v1/${kind}`);
  const isApplied = planning.isApplied({ kind, name: kind });
  return { steps: [], removals: isApplied ? [{ action: 'remove', kind, name: '', details: [], run }] : [] };
}

function planSave(
  planning: PlanContext,
  kind: 'model' | 'sso',
  exists: boolean,
  details: string[],
  put: () => Promise<unknown>,
): Steps {
  const step = { kind, name: '', details, path: [kind] };
  const create = (): Promise<unknown> => planning.create({ kind, name: kind }, put);
  const save: Step = exists
    ? { ...step, action: 'update', run: put }
    : { ...step, action: 'create', run: create };
  return { steps: details.length > 0 ? [save] : [], removals: [] };
}

/** A stored key is bound to the host that it was given with, and stays there if only the address changes. */
async function isKeyStoredFor({ client }: PlanContext, baseUrl: string): Promise<boolean> {
  const host = new URL(baseUrl).host.replace(/\.(?=:|$)/, '').replace(/:(80|443)$/, '');
  const secrets = await client.list('/v1/secrets');
  return secrets.some(({ name, user, hosts }) => name === MODEL_KEY_SECRET && !user && hosts.includes(host));
}

export async function planModel(planning: PlanContext, wanted?: Wanted<'model'>): Promise<Steps> {
  const current = await planning.client.get('/v1/model').catch(ignoreNotFound);
  if (!wanted) return current ? planRemoval(planning, 'model') : { steps: [], removals: [] };
  const { provider, model, predict, apiKey, options, baseUrl = DEFAULT_BASE_URLS[provider] } = wanted;
  if (JSON.stringify(options ?? {}).includes(MASK))
    planning.refuse(['model', 'options'], `holds "${MASK}", where export left out a credential`);
  const details = describeFields(current, { provider, model, predict });
  if (current) {
    // An address or an option may hold a credential, so their values are not shown.
    const hidden = listChangedFields(
      { baseUrl: current.baseUrl, options: current.options },
      { baseUrl, options },
    );
    details.push(...hidden.map((name) => `${name} changes`));
    if (apiKey && !(await planning.matches({ kind: 'secret', name: MODEL_KEY_SECRET }, apiKey)))
      details.push('its key changes');
    else if (apiKey && !(await isKeyStoredFor(planning, baseUrl))) details.push('its key moves to this host');
  }
  return planSave(planning, 'model', Boolean(current), details, () =>
    planning.client.put('/v1/model', { body: wanted }),
  );
}

export async function planSso(planning: PlanContext, wanted?: Wanted<'sso'>): Promise<Steps> {
  const current = await planning.client.get('/v1/sso').catch(ignoreNotFound);
  if (!wanted) return current ? planRemoval(planning, 'sso') : { steps: [], removals: [] };
  const { issuer, clientId, audience, groupsClaim, scopes, roles, maxTier, clientSecret } = wanted;
  const details = describeFields(current, {
    issuer,
    clientId,
    audience,
    groupsClaim,
    scopes,
    roles,
    maxTier,
  });
  if (current && clientSecret && !(await planning.matches({ kind: 'sso-secret' }, clientSecret)))
    details.push('its client secret changes');
  if (
    current?.hasClientSecret &&
    !clientSecret &&
    (issuer !== current.issuer || clientId !== current.clientId)
  ) {
    details.push('its client secret is deleted');
    planning.warnings.push(
      'sso: another issuer or clientId deletes the stored client secret. If this client needs one, give clientSecret.',
    );
  }
  return planSave(planning, 'sso', Boolean(current), details, () =>
    planning.client.put('/v1/sso', { body: wanted }),
  );
}

export async function exportModel(
  { client, variables, warnings }: ExportContext,
  secrets: SecretInfo[],
): Promise<Written<'model'> | undefined> {
  const current = await client.get('/v1/model').catch(ignoreNotFound);
  if (!current) return undefined;
  const { provider, model, predict } = current;
  const baseUrl = mayHoldCredential(current.baseUrl) ? variables.add('MODEL_BASE_URL') : current.baseUrl;
  const options = replaceCredentials(current.options, (_, where) => {
    warnings.push(`The model's option ${where} seems to hold a credential, so it is written as "${MASK}".`);
    return MASK;
  });
  return {
    provider,
    model,
    baseUrl: baseUrl === DEFAULT_BASE_URLS[provider] ? undefined : baseUrl,
    apiKey: secrets.some(({ name }) => name === MODEL_KEY_SECRET)
      ? variables.add('MODEL_API_KEY')
      : undefined,
    predict,
    options,
  };
}

export async function exportSso({ client, variables }: ExportContext): Promise<Written<'sso'> | undefined> {
  const current = await client.get('/v1/sso').catch(ignoreNotFound);
  if (!current) return undefined;
  const { hasClientSecret, redirectUri, updatedAt, ...settings } = current;
  return { ...settings, clientSecret: hasClientSecret ? variables.add('SSO_CLIENT_SECRET') : undefined };
}
