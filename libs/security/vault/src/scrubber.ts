import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import {
  isJsonObject,
  isTooShortForCredential,
  KIB,
  MASK,
  MIB,
  Problem,
  type JsonObject,
} from '#shared/contracts';
import { forEachPaced, runPaced, yieldToOtherTenants } from '#platform/process';
import { asLatin1, encodedForms } from './encoded-forms.js';
import { findSecretParts } from './secret-parts.js';
import { StringSearch } from './string-search.js';

const MAX_SPELLING_CHARS = 2 * MIB;
/** A stored secret is half of this at most. Spelling out a longer value would hold the event loop. */
const MAX_VALUE_CHARS = 128 * KIB;
/** How much is masked before other work gets a turn of the event loop. */
const PIECE_LENGTH = 64 * KIB;
/** What a value in JSON counts as, beside its text. */
const VALUE_LENGTH = 16;
/** A mask can be longer than its secret. A value that is held whole may double in length, and grow by this much more. */
const MAX_EXTRA_CHARS = MIB;

/** From this many characters of spellings, a search takes milliseconds and megabytes to build. */
const LARGE_SEARCH_CHARS = 64 * KIB;

/** Calls with the same long secrets share a search, by the digest of those secrets. */
const largeSearches = new LRUCache<string, StringSearch>({
  maxSize: 2 * MAX_SPELLING_CHARS,
  ttl: 60_000,
  ttlAutopurge: true,
});

const tooLongToMask = (): Problem =>
  new Problem('too_large', 'The secrets of this call are too long, together, to be masked.');

/** Masks text that arrives in pieces. Each method gives the masked text that is ready. */
export interface TextScrubber {
  write(text: string): string;
  end(): string;
}

/** What a stream carries from one piece to the next. */
interface Progress {
  /** How many characters at the start of the remaining text belong to a match that was already replaced. */
  covered: number;
  replacement?: string;
}

/** Counts a piece of text and its masked form, and gives the latter. */
type GrowthCounter = (text: string, masked: string) => string;

function limitGrowth(): GrowthCounter {
  let room = MAX_EXTRA_CHARS;
  return (text, masked) => {
    if ((room += 2 * text.length - masked.length) >= 0) return masked;
    const message =
      'The result repeats a short secret too often to be masked. If that is a plain setting, expose it.';
    throw new Problem('too_large', message);
  };
}

/** Replaces secrets, in all their spellings, in text, JSON and streams. Its time is linear in its input. */
export class Scrubber {
  private readonly replacements = new Map<string, string>();
  private readonly values = new Set<string>();
  private spellingChars = 0;
  private spansLines = false;
  private isMaskOnly = true;
  private built?: StringSearch;

  /** Long work counts against this tenant's share of the event loop. Scrubbers without one have one share together. */
  constructor(private readonly tenantId = '') {}

  get isEmpty(): boolean {
    return this.replacements.size === 0;
  }

  /**
   * `mayBeSetting` leaves a short, plain value alone: masking every `1` would ruin the result, and hide nothing.
   * The parts of a value are its token without a scheme, its password, their decoded forms, and the credentials in JSON.
   */
  add(value: string, { mayBeSetting = false, replacement = MASK, alsoMaskParts = true } = {}): void {
    if (value.length > MAX_VALUE_CHARS) throw tooLongToMask();
    this.addSpellings(value, mayBeSetting, replacement);
    if (alsoMaskParts) for (const part of findSecretParts(value.trim())) this.addSpellings(part, true, MASK);
  }

  /** Call after `add`. Builds a large search in the tenant's turn, since that takes up to 200 ms. */
  async prepare(): Promise<void> {
    if (this.spellingChars >= LARGE_SEARCH_CHARS && !this.built)
      await runPaced(this.tenantId, () => this.search);
  }

  /** For short text, such as a name or a message. `json` takes long text without holding the event loop. */
  text(text: string): string {
    return this.isEmpty ? text : this.replace(text, text.length, { covered: 0 });
  }

  /** The masked start of a text of any length, in a time that does not depend on that length. */
  excerpt(text: string, maxChars: number): string {
    const length = maxChars + (this.isEmpty ? 0 : this.search.longest);
    const start = text.length > length ? this.dropOpenEnd(text.slice(0, length)) : text;
    return this.text(start).slice(0, maxChars);
  }

  /** Where the secrets are in the text: the start and the end of each, in turn. */
  find(text: string): number[] {
    return this.isEmpty ? [] : this.search.find(text);
  }

  /**
   * For text that was cut and is yet to be masked: drops its end, which may be the first part of a
   * secret. A secret that starts before that end is kept whole, so that masking finds it.
   */
  dropOpenEnd(text: string): string {
    if (this.isEmpty) return text;
    const start = Math.max(0, text.length - 2 * this.search.longest);
    const end = text.slice(start);
    const length = this.settledLength(end);
    const bounds = this.search.find(end);
    const crossing = bounds.findIndex((bound) => bound >= length);
    return text.slice(0, start + (crossing % 2 === 1 ? (bounds[crossing] ?? length) : length));
  }

  /** A copy of any JSON value, with its strings, keys and numbers masked. */
  async json<Value>(value: Value): Promise<Value> {
    if (this.isEmpty) return value;
    const root: Record<string, unknown> = { value };
    await forEachPaced(this.tenantId, this.maskValues(root), () => true);
    return root.value as Value;
  }

  /** Like `stream`, for bytes that are held whole. */
  async bytes(bytes: Buffer): Promise<Buffer> {
    return this.isEmpty ? bytes : Buffer.from(await this.json(asLatin1(bytes)), 'latin1');
  }

  /** Gives the same text as `text` would, however the input is split. Secrets may be added meanwhile. */
  textStream(): TextScrubber {
    const progress: Progress = { covered: 0 };
    let held = '';
    const release = (length: number): string => {
      const ready = this.replace(held, length, progress);
      held = held.slice(length);
      return ready;
    };
    return {
      write: (text) => {
        held += text;
        // Waiting for twice the longest spelling keeps small pieces from being searched again and again.
        const isDue = held.length >= 2 * this.search.longest || (!this.spansLines && text.includes('\n'));
        return isDue ? release(this.settledLength(held)) : '';
      },
      end: () => held && release(held.length),
    };
  }

  /** Leaves every other byte as it was. If the source fails, what was held back is dropped. */
  async *stream(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    if (this.isEmpty) {
      yield* chunks;
      return;
    }
    const scrubber = this.textStream();
    for await (const chunk of chunks) {
      for (let offset = 0; offset < chunk.length; offset += PIECE_LENGTH) {
        if (offset > 0) await yieldToOtherTenants(this.tenantId);
        const piece = chunk.subarray(offset, offset + PIECE_LENGTH);
        const ready = await runPaced(this.tenantId, () => scrubber.write(asLatin1(piece)));
        if (ready) yield Buffer.from(ready, 'latin1');
      }
    }
    const rest = scrubber.end();
    if (rest) yield Buffer.from(rest, 'latin1');
  }

  /** Replaces what `root` holds with masked copies. It yields after each piece of work, as do the two below. */
  private *maskValues(root: Record<string, unknown>): Generator<void> {
    const count = limitGrowth();
    const unmasked = [root];
    let work = 0;
    for (let parent = unmasked.pop(); parent; parent = unmasked.pop()) {
      for (const key of Array.isArray(parent) ? parent.keys() : Object.keys(parent)) {
        const item = parent[key];
        work += VALUE_LENGTH + String(key).length + (typeof item === 'string' ? item.length : 0);
        if (typeof item === 'string')
          parent[key] =
            item.length > PIECE_LENGTH ? yield* this.maskLongText(item, count) : count(item, this.text(item));
        else if (typeof item === 'number') parent[key] = this.replacements.get(String(item)) ?? item;
        else if (Array.isArray(item)) unmasked.push((parent[key] = item.slice() as object as JsonObject));
        else if (isJsonObject(item)) unmasked.push((parent[key] = yield* this.maskKeys(item, count)));
        if (work < PIECE_LENGTH) continue;
        work = 0;
        yield;
      }
    }
  }

  private *maskLongText(text: string, count: GrowthCounter): Generator<void, string> {
    const scrubber = this.textStream();
    let clean = '';
    for (let offset = 0; offset < text.length; offset += PIECE_LENGTH) {
      const piece = text.slice(offset, offset + PIECE_LENGTH);
      clean += count(piece, scrubber.write(piece));
      yield;
    }
    return clean + count('', scrubber.end());
  }

  /** A copy, one level deep. */
  private *maskKeys(item: JsonObject, count: GrowthCounter): Generator<void, JsonObject> {
    const entries = Object.entries(item);
    let work = 0;
    for (const entry of entries) {
      const [key] = entry;
      entry[0] =
        key.length > PIECE_LENGTH ? yield* this.maskLongText(key, count) : count(key, this.text(key));
      if ((work += key.length) < PIECE_LENGTH) continue;
      work = 0;
      yield;
    }
    return Object.fromEntries(entries);
  }

  private addSpellings(value: string, mayBeSetting: boolean, replacement: string): void {
    if (!value || this.values.has(value) || (mayBeSetting && isTooShortForCredential(value))) return;
    const spellings = encodedForms(value);
    const chars = spellings.reduce((sum, { length }) => sum + length, this.spellingChars);
    if (chars > MAX_SPELLING_CHARS) throw tooLongToMask();
    for (const spelling of spellings) this.replacements.set(spelling, replacement);
    this.values.add(value);
    this.spellingChars = chars;
    this.spansLines ||= spellings.some((spelling) => spelling.includes('\n'));
    this.isMaskOnly &&= replacement === MASK;
    this.built = undefined;
  }

  private get search(): StringSearch {
    return (this.built ??= this.buildSearch());
  }

  private buildSearch(): StringSearch {
    const build = (): StringSearch => new StringSearch([...this.replacements.keys()]);
    if (this.spellingChars < LARGE_SEARCH_CHARS) return build();
    const key = hash('sha256', JSON.stringify([...this.values]));
    const search = largeSearches.get(key) ?? build();
    largeSearches.set(key, search, { size: this.spellingChars });
    return search;
  }

  /**
   * The length of the part in which no unfinished match can start. It does not depend on whether the rest
   * looks like the start of a secret: that would give the secret away letter by letter.
   */
  private settledLength(text: string): number {
    if (this.isEmpty) return text.length;
    const wholeLines = this.spansLines ? 0 : text.lastIndexOf('\n') + 1;
    const length = Math.max(text.length - this.search.longest + 1, wholeLines);
    return /[\ud800-\udbff]/.test(text.charAt(length - 1)) ? length - 1 : length;
  }

  /** Masks the first `length` characters. Matches that overlap are all removed, so no part of any is left. */
  private replace(text: string, length: number, progress: Progress): string {
    const bounds = this.search.find(text);
    const parts: string[] = [];
    let position = progress.covered;
    for (let index = 0; index < bounds.length; index += 2) {
      const start = bounds[index] ?? 0;
      const end = bounds[index + 1] ?? 0;
      if (start >= length) break;
      if (end <= position) continue;
      const replacement = this.isMaskOnly ? MASK : (this.replacements.get(text.slice(start, end)) ?? MASK);
      if (start >= position || replacement !== progress.replacement)
        parts.push(text.slice(position, start), replacement);
      position = end;
      progress.replacement = replacement;
    }
    progress.covered = Math.max(0, position - length);
    return parts.join('') + text.slice(position, length);
  }
}
