import { isJsonObject, isLikeSetting } from '#contracts';

const MASK = '[secret]';

/** Latin-1 maps bytes to characters one to one, so text replacement leaves all other bytes as they were. */
export const asLatin1 = (content: string | Uint8Array): string => Buffer.from(content).toString('latin1');

/** The spellings in which a server is likely to echo a value. */
export function spellingsOf(value: string): string[] {
  const encoded = encodeURIComponent(value);
  return [
    ...new Set([
      value,
      encoded,
      encoded.replaceAll("'", '%27'),
      encoded.replaceAll('%2F', '/'),
      encoded.replace(/%\w\w/g, (escape) => escape.toLowerCase()),
      // In a URL that is itself a parameter, as on the way to a sign-in page.
      encodeURIComponent(encoded),
      new URLSearchParams({ v: value }).toString().slice(2),
      JSON.stringify(value).slice(1, -1),
      JSON.stringify(value).slice(1, -1).replaceAll('/', '\\/'),
      Buffer.from(value).toString('base64').replace(/=+$/, ''),
    ]),
  ];
}

/** Removes the secrets that a call used from whatever it gives back. */
export class Scrubber {
  private spellings: string[] = [];

  /** A short exposed value is left alone: masking every `1` would ruin the result, and hide nothing. */
  add(value: string, { expose = false } = {}): void {
    if (!value || (expose && isLikeSetting(value))) return;
    this.spellings = [...new Set([...this.spellings, ...spellingsOf(value)])].sort(
      (a, b) => b.length - a.length,
    );
  }

  text(text: string): string {
    return this.spellings.reduce((clean, spelling) => clean.replaceAll(spelling, MASK), text);
  }

  bytes(bytes: Uint8Array): Uint8Array {
    if (this.isEmpty) return bytes;
    const clean = this.spellings.reduce(
      (text, spelling) => text.replaceAll(asLatin1(spelling), MASK),
      asLatin1(bytes),
    );
    return Buffer.from(clean, 'latin1');
  }

  json(value: unknown): unknown {
    if (this.isEmpty) return value;
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.spellings.includes(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map((item) => this.json(item));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)]));
  }

  get isEmpty(): boolean {
    return this.spellings.length === 0;
  }
}
