const ROOT = 0;
const CODE_UNITS = 0x10000;

/**
 * Finds many strings in one pass, by Aho and Corasick's method. A regular expression or `indexOf` can take
 * the product of the two lengths, and a tenant chooses both.
 */
export class StringSearch {
  readonly longest: number;
  /** The nodes of a trie. A node's first child is usually the next node; `branches` has the others. */
  private readonly units: Uint16Array;
  private readonly parents: Int32Array;
  private readonly branches = new Map<number, number>();
  private readonly hasBranches: Uint8Array;
  /** The node of the longest proper suffix of a node's text. */
  private readonly fallbacks: Int32Array;
  /** The length of the longest sought string that ends at a node, or 0. */
  private readonly matchLengths: Int32Array;
  /** By a code unit's low byte: whether a sought string may start with that unit. */
  private readonly mayStart = new Uint8Array(256);
  private size = 1;

  constructor(sought: string[]) {
    const longestFirst = sought.toSorted((a, b) => b.length - a.length);
    const capacity = sought.reduce((sum, text) => sum + text.length, 2);
    this.longest = longestFirst[0]?.length ?? 0;
    this.units = new Uint16Array(capacity);
    this.parents = new Int32Array(capacity).fill(-1);
    this.hasBranches = new Uint8Array(capacity);
    this.fallbacks = new Int32Array(capacity);
    this.matchLengths = new Int32Array(capacity);
    for (const text of longestFirst) this.insert(text);
    this.linkFallbacks(longestFirst);
  }

  /** The start and end of each match, in order, as one flat list. A match inside a longer match is left out. */
  find(text: string): number[] {
    const bounds: number[] = [];
    for (let node = ROOT, end = 1; end <= text.length; end++) {
      const unit = text.charCodeAt(end - 1);
      if (node === ROOT && !this.mayStart[unit & 0xff]) continue;
      node = this.step(node, unit);
      const start = end - (this.matchLengths[node] ?? 0);
      if (start === end) continue;
      while (bounds.length > 0 && (bounds[bounds.length - 2] ?? 0) >= start) bounds.length -= 2;
      bounds.push(start, end);
    }
    return bounds;
  }

  private insert(text: string): void {
    let node = ROOT;
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      const isNewest = node === this.size - 1;
      let child = isNewest ? ROOT : this.child(node, unit);
      if (child === ROOT) {
        child = this.size++;
        this.units[child] = unit;
        this.parents[child] = node;
        if (!isNewest) {
          this.branches.set(node * CODE_UNITS + unit, child);
          this.hasBranches[node] = 1;
        }
      }
      node = child;
    }
    this.matchLengths[node] = text.length;
    this.mayStart[text.charCodeAt(0) & 0xff] = 1;
  }

  /** Level by level, since a node's fallback is nearer the root. */
  private linkFallbacks(longestFirst: string[]): void {
    const { fallbacks, matchLengths } = this;
    const reached = new Int32Array(longestFirst.length);
    for (let depth = 0; depth < this.longest; depth++) {
      for (let index = 0; depth < (longestFirst[index]?.length ?? 0); index++) {
        const parent = reached[index] ?? ROOT;
        const unit = longestFirst[index]?.charCodeAt(depth) ?? 0;
        const node = (reached[index] = this.child(parent, unit));
        const fallback = parent === ROOT ? ROOT : this.step(fallbacks[parent] ?? ROOT, unit);
        fallbacks[node] = fallback;
        matchLengths[node] ||= matchLengths[fallback] ?? 0;
      }
    }
  }

  /** The root stands for no child. */
  private child(node: number, unit: number): number {
    if (this.units[node + 1] === unit && this.parents[node + 1] === node) return node + 1;
    return this.hasBranches[node] ? (this.branches.get(node * CODE_UNITS + unit) ?? ROOT) : ROOT;
  }

  private step(from: number, unit: number): number {
    for (let node = from; ; node = this.fallbacks[node] ?? ROOT) {
      const child = this.child(node, unit);
      if (child !== ROOT || node === ROOT) return child;
    }
  }
}
