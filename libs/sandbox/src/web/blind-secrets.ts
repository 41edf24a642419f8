import { createHmac } from 'node:crypto';
import { destinationOf, matchesAnyHost } from '#egress';
import { asLatin1, assertBound, spellingsOf, type Secret } from '#vault';
import { Replacer } from './replacer.js';

/** Letters and digits only, so that no encoding on the way to a request changes it. */
const PLACEHOLDER = /skillyardsecret[\da-f]{32}/g;

export interface WebRequest {
  url: URL;
  headers: Headers;
  body: Buffer;
}

/** Leaves `:` and `/`, which tokens that belong in a path rely on. */
const forPath = (value: string): string => encodeURI(value).replace(/[?#]/g, encodeURIComponent);

function encoderFor(contentType: string): (value: string) => string {
  if (/[/+]json\b/i.test(contentType)) return (value) => asLatin1(JSON.stringify(value).slice(1, -1));
  return /x-www-form-urlencoded/i.test(contentType) ? encodeURIComponent : asLatin1;
}

/** The secrets that code may use, during one call, without ever holding them. */
export class BlindSecrets {
  private readonly byPlaceholder = new Map<string, Secret>();
  /** Basic credentials as they were sent, and as the code wrote them. */
  private readonly basics = new Map<string, string>();
  /** Secrets whose placeholder reached a bound host in a body, where it was not swapped. */
  readonly leftInBodies = new Set<Secret>();

  /** What code is given for a secret: a placeholder that is the same for as long as its sandbox lasts, or if exposed the value. */
  add({ salt }: { salt: Buffer }, secret: Secret): string {
    if (secret.expose) return secret.value;
    const placeholder = `skillyardsecret${createHmac('sha256', salt).update(secret.name).digest('hex').slice(0, 32)}`;
    this.byPlaceholder.set(placeholder, secret);
    return placeholder;
  }

  /** Puts values where placeholders are. Throws if one is on its way to a host that it is not bound to. */
  swapIn(request: WebRequest): WebRequest {
    if (this.byPlaceholder.size === 0) return request;
    const destination = destinationOf(request.url);
    const swap = (text: string, encode: (value: string) => string, isBody = false): string =>
      text.replace(PLACEHOLDER, (placeholder) => {
        const secret = this.byPlaceholder.get(placeholder);
        if (!secret) return placeholder;
        if (isBody && !secret.inBody) {
          if (matchesAnyHost(secret.hosts, destination)) this.leftInBodies.add(secret);
          return placeholder;
        }
        assertBound(secret, destination);
        return encode(secret.value);
      });

    const url = new URL(request.url);
    url.pathname = swap(url.pathname, forPath);
    url.search = swap(url.search, encodeURIComponent);
    const headers = new Headers(
      [...request.headers].map(([name, value]): [string, string] => [name, swap(value, asLatin1)]),
    );
    const [, basic] = /^basic +(\S+)$/i.exec(request.headers.get('authorization') ?? '') ?? [];
    const pair = asLatin1(Buffer.from(basic ?? '', 'base64'));
    const swapped = swap(pair, asLatin1);
    if (basic && swapped !== pair) {
      const sent = Buffer.from(swapped, 'latin1').toString('base64');
      headers.set('authorization', `Basic ${sent}`);
      this.basics.set(sent, basic).set(encodeURIComponent(sent), basic).set(sent.replace(/=+$/, ''), basic);
    }
    const encode = encoderFor(headers.get('content-type') ?? '');
    return { url, headers, body: Buffer.from(swap(asLatin1(request.body), encode, true), 'latin1') };
  }

  /** Turns values back into placeholders in a reply from this address. Absent if it can have been sent none. */
  swapOut(url: URL): Replacer | undefined {
    const destination = destinationOf(url);
    const replacements = [...this.byPlaceholder]
      .filter(([, { hosts, value }]) => value && matchesAnyHost(hosts, destination))
      .flatMap(([placeholder, { value }]) =>
        [...spellingsOf(value), forPath(value)].map((spelling): [string, string] => [
          asLatin1(spelling),
          placeholder,
        ]),
      );
    return replacements.length > 0 ? new Replacer(new Map([...replacements, ...this.basics])) : undefined;
  }
}
