import { Injectable } from '@nestjs/common';
import type { RunningCall } from '#execution/calls';
import {
  parseUrl,
  Problem,
  authAlternatives,
  createReferenceFiller,
  isTooShortForCredential,
  type HttpAuth,
  type AuthRequirements,
} from '#shared/contracts';
import { toDestination, Gate, matchesAnyHost, type GateInit } from '#platform/egress';
import { runPaced } from '#platform/process';
import { OAuthTokens } from '#security/oauth';
import {
  assertSecretMayReach,
  checkSecretHeader,
  secretMissing,
  encodedForms,
  findSecretParts,
  type Secret,
} from '#security/vault';

/** The parts of a call that a request needs. There is no `keyId` while a skill is being installed. */
export type OutboundContext = Pick<RunningCall, 'tenant' | 'user' | 'egress' | 'scrubber' | 'secret'> & {
  keyId?: string;
};

/** Each is searched for in the address of each redirect. */
const MAX_CREDENTIALS = 20;

interface ResolvedAuth {
  auth: HttpAuth;
  secret: Secret;
  /** What is sent: the secret's value, or an access token. */
  value: string;
}

function applyAuth(
  url: URL,
  headers: Headers,
  { auth, value }: ResolvedAuth,
  fillReferences: ReturnType<typeof createReferenceFiller>,
): void {
  const checked = (text: string): string => checkSecretHeader(auth.secret, text);
  if (auth.type === 'reference') {
    const values = { [auth.secret]: value };
    const filled = parseUrl(fillReferences(url.href, { [auth.secret]: value.replaceAll('#', '%23') }));
    if (!filled)
      throw new Problem('upstream_failed', `With the secret ${auth.secret} in it, the address is not valid.`);
    url.href = filled.href;
    for (const [name, text] of [...headers]) {
      const filledText = fillReferences(text, values);
      if (filledText !== text) headers.set(name, checked(filledText));
    }
  } else if (auth.type === 'query') url.searchParams.set(auth.name, value);
  else if (auth.type === 'header') headers.set(auth.name, checked(value));
  else if (auth.type === 'cookie') headers.append('cookie', checked(`${auth.name}=${value}`));
  else headers.set('authorization', checked(toAuthorization(auth.type, value)));
}

function toAuthorization(type: 'basic' | 'bearer' | 'oauth2', value: string): string {
  return type === 'basic' ? `Basic ${Buffer.from(value).toString('base64')}` : `Bearer ${value}`;
}

function listEncodedSecretForms(value: string): string[] {
  const parts = findSecretParts(value.trim()).filter((part) => !isTooShortForCredential(part));
  return [value, ...parts].flatMap(encodedForms);
}

function describeAuth(auth: HttpAuth): string {
  if (auth.type === 'reference') return auth.secret;
  if ('name' in auth)
    return `${auth.secret} (the ${auth.type === 'query' ? 'parameter' : auth.type} ${auth.name})`;
  const contentByType = {
    basic: 'USER:PASSWORD',
    bearer: 'a bearer token',
    oauth2: 'an OAuth client, as ID:SECRET',
  };
  return `${auth.secret} (${contentByType[auth.type]})`;
}

function noCredentials(alternatives: HttpAuth[][]): Problem {
  const choices = alternatives.map((alternative) => alternative.map(describeAuth).join(' with '));
  return new Problem(
    'secret_missing',
    `No credential is set. Any one of these will do: ${choices.join('; ')}. Set it with: skillyard secret set NAME`,
  );
}

async function chooseSecrets(
  outbound: OutboundContext,
  requirements: AuthRequirements,
): Promise<Omit<ResolvedAuth, 'value'>[]> {
  const alternatives = authAlternatives(requirements);
  let firstMissingName = '';
  for (const alternative of alternatives) {
    if (alternative.length > MAX_CREDENTIALS)
      throw new Problem('too_large', `A request may carry ${MAX_CREDENTIALS} credentials at most.`);
    const foundSecrets = [];
    for (const auth of alternative) {
      const secret = await outbound.secret(auth.secret);
      if (secret) foundSecrets.push({ auth, secret });
      else firstMissingName ||= auth.secret;
    }
    if (foundSecrets.length === alternative.length) return foundSecrets;
  }
  throw alternatives.length > 1 ? noCredentials(alternatives) : secretMissing(firstMissingName);
}

/** Requests through the gate that carry a binding's credentials, to their bound hosts only. */
@Injectable()
export class AuthenticatedFetch {
  constructor(
    private readonly gate: Gate,
    private readonly oauth: OAuthTokens,
  ) {}

  async fetch(
    outbound: OutboundContext,
    requirements: AuthRequirements,
    url: string | URL,
    init: GateInit,
  ): Promise<Response> {
    const credentials: ResolvedAuth[] = [];
    for (const choice of await chooseSecrets(outbound, requirements)) {
      assertSecretMayReach(choice.secret, toDestination(new URL(url)));
      credentials.push(await this.resolveCredential(outbound, choice));
    }
    const response = await this.send(outbound, url, init, credentials);
    if (response.status !== 401 || !credentials.some(({ auth }) => auth.type === 'oauth2')) return response;
    // A 401 means that nothing was done, and a token can end before its stated time.
    await response.body?.cancel();
    return this.send(
      outbound,
      url,
      init,
      await Promise.all(
        credentials.map((sentCredential) =>
          this.resolveCredential(outbound, sentCredential, sentCredential.value),
        ),
      ),
    );
  }

  private async resolveCredential(
    outbound: OutboundContext,
    { auth, secret }: Omit<ResolvedAuth, 'value'>,
    rejectedToken?: string,
  ): Promise<ResolvedAuth> {
    if (auth.type !== 'oauth2') return { auth, secret, value: secret.value };
    const { tenant, keyId, user, egress, scrubber } = outbound;
    const value = await this.oauth.obtainAccessToken({
      tenantId: tenant.id,
      user,
      actor: keyId ? `key:${keyId}` : 'installer',
      auth,
      secret,
      egress,
      rejectedToken,
    });
    await runPaced(tenant.id, () => scrubber.add(value));
    return { auth, secret, value };
  }

  private async send(
    { egress, scrubber }: OutboundContext,
    target: string | URL,
    init: GateInit,
    credentials: ResolvedAuth[],
  ): Promise<Response> {
    const spellingsByValue = new Map<string, string[]>();
    const isRepeatedIn = (address: string, value: string): boolean => {
      const spellings = spellingsByValue.get(value) ?? listEncodedSecretForms(value);
      spellingsByValue.set(value, spellings);
      return spellings.some((spelling) => address.includes(spelling));
    };
    // A redirect may lead anywhere. Elsewhere it is followed without the secret, unless its address repeats it.
    const addCredentials: GateInit['addCredentials'] = (url, headers) => {
      const { href } = url;
      const fillReferences = createReferenceFiller();
      const destination = toDestination(url);
      for (const credential of credentials) {
        const { secret, value } = credential;
        if (matchesAnyHost(secret.hosts, destination)) applyAuth(url, headers, credential, fillReferences);
        else if (isRepeatedIn(href, value)) assertSecretMayReach(secret, destination);
      }
    };
    await scrubber.prepare();
    return this.gate.fetch(target, { ...init, addCredentials }, egress);
  }
}
