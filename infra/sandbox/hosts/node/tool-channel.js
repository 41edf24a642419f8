import { stringifyStrictly } from './json.js';

/**
 * @typedef {object} Outcome How a call ended.
 * @property {string} status
 * @property {{ code: string, message: string } | null} error
 * @property {string} [output]
 * @property {unknown} [data]
 * @property {string} [note]
 * @property {boolean} [truncated]
 */

/** The calls that sandboxed code has asked the worker for. A call is known by its index, in order of asking. */
export class ToolChannel {
  /** @type {Map<number, (outcome: Outcome) => void>} */
  waiting = new Map();
  count = 0;
  #unsent = [];
  #pieces = [];

  /** @param {(text: string) => unknown} parse The `JSON.parse` of the realm that gets the outcomes. */
  constructor(parse = JSON.parse) {
    this.parse = parse;
  }

  /**
   * @param {string} tool
   * @param {unknown} args
   * @param {(outcome: Outcome) => void} onEnd
   */
  request(tool, args, onEnd) {
    this.#unsent.push({ tool, args: stringifyStrictly(args ?? {}) ?? 'null' });
    this.waiting.set(this.count++, onEnd);
  }

  takeUnsent() {
    return this.#unsent.splice(0);
  }

  /** @param {string} text The next part of a long outcome. */
  addPiece(text) {
    this.#pieces.push(text);
  }

  /** @param {string} text An outcome as JSON, or its last piece. */
  settle(text) {
    const { index, dataJson, ...outcome } = this.parse(this.#pieces.splice(0).join('') + text);
    if (dataJson !== undefined) {
      outcome.data = this.parse(dataJson);
      outcome.truncated ||= outcome.data?.truncatedFields?.length > 0;
    }
    const onEnd = this.waiting.get(index);
    this.waiting.delete(index);
    onEnd(outcome);
  }
}
