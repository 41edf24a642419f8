import { createHmac } from 'node:crypto';
import { MIB, Problem } from '#shared/contracts';
import { toDestination, matchesAnyHost } from '#platform/egress';
import { runPaced } from '#platform/process';
import {
  asLatin1,
  assertSecretMayReach,
  checkSecretHeader,
  encodeForPath,
  findInvalidHeaderCharacter,
  Scrubber,
  type Secret,
} from '#security/vault';

/** Letters and digits only, so that no encoding on the way to a request changes it. */
const PLACEHOLDER = /skillyardsecret[\da-f]{32}/g;

const MAX_BASICS = 100;
/** For one request, since a short placeholder may stand for a long value. */
const MAX_SWAPPED_CHARS = MIB;
/** What a short value counts for, which bounds the number of swaps. */
const MIN_SWAP_CHARS = 100;

export interface WebRequest {
  url: URL;
  headers: Headers;
  body: Buffer;
}

function chooseValueEncoder(contentType: string): (value: string) => string {
  if (/[/+]json\b/i.test(contentType)) return (value) => asLatin1(JSON.stringify(value).slice(1, -1));
  return /x-www-form-urlencoded/i.test(contentType) ? encodeURIComponent : asLatin1;
}

/** The secrets that code may use, during one call, without ever holding them. */
export class SecretPlaceholders {
  private readonly byPlaceholder = new Map<string, Secret>();
  /** Every value that a placeholder has stood for, since a secret may be set anew while calls share a sandbox. */
  private readonly everSent: [placeholder: string, secret: Secret][] = [];
  /** Basic credentials as they were sent, and as the code wrote them. */
  private readonly basics = new Map<string, string>();
  /** The latest result of `swapOut`, which most replies can share. */
  private latest?: { key: string; scrubber: Scrubber };
  /** Secrets whose placeholder reached a bound host in a body, where it was not swapped. */
  readonly leftInBodies = new Set<Secret>();

  /**
   * The value that code gets for a secret: a placeholder that is stable for the sandbox's life, or the real
   * value if exposed.
   */
  add({ salt }: { salt: Buffer }, secret: Secret): string {
    if (secret.expose) return secret.value;
    const placeholder = `skillyardsecret${createHmac('sha256', salt).update(secret.name).digest('hex').slice(0, 32)}`;
    const former = this.byPlaceholder.get(placeholder);
    if (former?.value !== secret.value || String(former.hosts) !== String(secret.hosts))
      this.everSent.push([placeholder, secret]);
    this.byPlaceholder.set(placeholder, secret);
    return placeholder;
  }

  /** `swapIn`, within the share of the event loop of the secrets' tenant. */
  async swapInPaced(request: WebRequest): Promise<WebRequest> {
    const tenantId = this.everSent[0]?.[1].tenantId;
    return tenantId ? runPaced(tenantId, () => this.swapIn(request)) : request;
  }

  /** Replaces placeholders with values. Throws if a placeholder is sent to a host that its secret is not bound to. */
  swapIn(request: WebRequest): WebRequest {
    if (this.byPlaceholder.size === 0) return request;
    const destination = toDestination(request.url);
    let swappedChars = 0;
    const verdicts = new Map<Secret, boolean>();
    const isBound = (secret: Secret): boolean => {
      const verdict = verdicts.get(secret) ?? matchesAnyHost(secret.hosts, destination);
      verdicts.set(secret, verdict);
      return verdict;
    };
    const swap = (text: string, encode: (value: string) => string, isBody = false): string =>
      text.replace(PLACEHOLDER, (placeholder) => {
        const secret = this.byPlaceholder.get(placeholder);
        swappedChars += Math.max(secret?.value.length ?? 0, MIN_SWAP_CHARS);
        if (swappedChars > MAX_SWAPPED_CHARS)
          throw new Problem('too_large', 'The request repeats the placeholders of secrets too often.');
        if (!secret) return placeholder;
        if (isBody && !secret.inBody) {
          if (isBound(secret)) this.leftInBodies.add(secret);
          return placeholder;
        }
        if (!isBound(secret)) assertSecretMayReach(secret, destination);
        return encode(secret.value);
      });

    const swapHeader = (text: string): string => {
      const value = swap(text, asLatin1);
      if (!findInvalidHeaderCharacter(value)) return value;
      // The rest of the header has passed a parser, so one of its secrets is the cause.
      const cause = text
        .match(PLACEHOLDER)
        ?.map((placeholder) => this.byPlaceholder.get(placeholder))
        .find((secret) => secret && findInvalidHeaderCharacter(`(${asLatin1(secret.value)})`));
      return cause ? checkSecretHeader(cause.name, value) : value;
    };

    const url = new URL(request.url);
    url.pathname = swap(url.pathname, encodeForPath);
    url.search = swap(url.search, encodeURIComponent);
    const headers = new Headers(
      [...request.headers].map(([name, value]): [string, string] => [name, swapHeader(value)]),
    );
    const [, basic] = /^basic +(\S+)$/i.exec(request.headers.get('authorization') ?? '') ?? [];
    const pair = asLatin1(Buffer.from(basic ?? '', 'base64'));
    const swapped = swap(pair, asLatin1);
    if (basic && swapped !== pair) {
      const sent = Buffer.from(swapped, 'latin1').toString('base64');
      headers.set('authorization', `Basic ${sent}`);
      if (!this.basics.has(sent) && this.basics.size >= MAX_BASICS)
        throw new Problem(
          'too_large',
          `A call may send a secret in at most ${MAX_BASICS} different Basic credentials.`,
        );
      this.basics.set(sent, basic);
    }
    const encode = chooseValueEncoder(headers.get('content-type') ?? '');
    return { url, headers, body: Buffer.from(swap(asLatin1(request.body), encode, true), 'latin1') };
  }

  /**
   * A scrubber that turns values back into placeholders in this address's reply. Undefined if no secret is
   * bound there.
   */
  async swapOut(url: URL): Promise<Scrubber | undefined> {
    const destination = toDestination(url);
    const bound = this.everSent.filter(([, { hosts }]) => matchesAnyHost(hosts, destination));
    const tenantId = bound[0]?.[1].tenantId;
    if (!tenantId) return undefined;
    const key = JSON.stringify([bound.map((entry) => this.everSent.indexOf(entry)), this.basics.size]);
    if (this.latest?.key === key) return this.latest.scrubber;
    const scrubber = new Scrubber(tenantId);
    await runPaced(tenantId, () => {
      for (const [replacement, { value }] of bound) scrubber.add(value, { replacement });
      for (const [sent, replacement] of this.basics)
        for (const value of [sent, sent.replace(/(?<!=)=+$/, '')])
          scrubber.add(value, { replacement, alsoMaskParts: false });
    });
    await scrubber.prepare();
    this.latest = { key, scrubber };
    return scrubber;
  }
}
