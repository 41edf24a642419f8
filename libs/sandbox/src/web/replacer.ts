import { asLatin1 } from '#vault';

const literal = (text: string): string =>
  text.replace(/[^\w]/g, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);

/** Replaces several Latin-1 strings in one pass, the longest first. */
export class Replacer {
  private readonly pattern: RegExp;
  private readonly longest: number;
  private readonly spansLines: boolean;

  constructor(private readonly replacements: ReadonlyMap<string, string>) {
    const sought = [...replacements.keys()].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(sought.map(literal).join('|') || '(?!)', 'g');
    this.longest = sought[0]?.length ?? 1;
    this.spansLines = sought.some((text) => text.includes('\n'));
  }

  text(text: string): string {
    return text.replace(this.pattern, (found) => this.replacements.get(found) ?? found);
  }

  /**
   * Holds back the end of each chunk, in case a match runs on into the next. How much does not depend
   * on whether it looks like the start of one: the delay would give a secret away letter by letter.
   */
  async *stream(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
    let held = '';
    for await (const chunk of chunks) {
      held += asLatin1(chunk);
      let safe = Math.max(held.length - this.longest + 1, this.spansLines ? 0 : held.lastIndexOf('\n') + 1);
      for (const { index, 0: found } of held.matchAll(this.pattern)) {
        if (index < safe) safe = Math.max(safe, index + found.length);
      }
      if (safe > 0) yield Buffer.from(this.text(held.slice(0, safe)), 'latin1');
      held = held.slice(safe);
    }
    if (held) yield Buffer.from(this.text(held), 'latin1');
  }
}
