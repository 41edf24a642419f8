import type { Call } from '#shared/contracts';

/** Follows one kernel or MCP session, whose calls answer `COPY COUNT`, through batches of concurrent calls. */
export class StateHistory {
  private readonly replaced = new Set<string>();
  private copy?: string;
  private count = 0;
  /** Calls that did not succeed, and may or may not have been counted. */
  private uncertain = 0;
  private reportedLosses = 0;

  /** Gives what is wrong with the batch, if anything. */
  add(batch: Call[]): string | undefined {
    this.reportedLosses += batch.filter(({ restarted }) => restarted).length;
    const successes = batch.filter(({ status }) => status === 'succeeded');
    this.uncertain += batch.length - successes.length;
    const answers = successes
      .toSorted((a, b) => a.startedAt!.localeCompare(b.startedAt!))
      .map(({ output }) => /([\da-f-]{36}) (\d+)/.exec(output) ?? []);
    let flaw: string | undefined;
    for (const [copy, ofCopy] of Map.groupBy(answers, ([, name]) => name)) {
      if (!copy) return 'an answer has no count';
      if (copy !== this.copy) flaw = this.replace(copy) ?? flaw;
      for (const count of ofCopy.map(([, , digits]) => Number(digits)).sort((a, b) => a - b)) {
        const skipped = count - this.count - 1;
        if (skipped < 0 || skipped > this.uncertain) flaw = `count ${count} followed ${this.count}`;
        this.count = count;
      }
    }
    // A batch that succeeded whole leaves nothing open that could excuse a later one.
    if (successes.length === batch.length) this.uncertain = this.reportedLosses = 0;
    return flaw;
  }

  private replace(copy: string) {
    const previous = this.copy;
    [this.copy, this.count] = [copy, 0];
    if (!previous) return undefined;
    this.replaced.add(previous);
    if (this.replaced.has(copy)) return 'a replaced copy answered again';
    if (this.reportedLosses === 0) return 'a new copy answered, and no call had `restarted`';
    this.reportedLosses--;
    return undefined;
  }
}
