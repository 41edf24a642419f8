// Runs programs, one at a time. Each request is one event, and its reply says what the program did until it had to wait.
import { setImmediate } from 'node:timers/promises';
import { inspect, types } from 'node:util';
import { stringifyStrictly } from '../json.js';
import { serve } from '../serve.js';
import { ToolChannel } from '../tool-channel.js';
import { Source } from './compile.js';
import { Clock, createRealm } from './realm.js';

/** A program that waits reports its unhandled error at every step. */
const MAX_UNHANDLED_CHARS = 2000;

/**
 * Whether a tool was given more than its arguments. The index and the array that `map` adds do not count.
 * @param {unknown[]} rest
 */
const hasExtraArguments = (rest) =>
  rest.some((value) => value !== undefined) && !(typeof rest[0] === 'number' && Array.isArray(rest[1]));

class Program {
  /** The rejections that nothing has handled so far, by promise. */
  unhandled = new Map();
  /** Set once the function has returned. */
  #resultJson;
  /** The indexes of the calls that had not ended by then, or were made later. */
  #unawaited = [];
  #failure;

  constructor({ code, argsJson, seed, now, maxCalls }) {
    this.source = new Source(code);
    this.clock = new Clock(now);
    this.realm = createRealm(this.clock, seed);
    this.channel = new ToolChannel(this.realm.JSON.parse);
    this.maxCalls = maxCalls;
    this.realm.args = this.realm.JSON.parse(argsJson);
    // `await tools` must not call a tool named "then".
    const get = (_, name) =>
      typeof name === 'string' && name !== 'then' ? (...given) => this.#call(name, ...given) : undefined;
    this.realm.tools = new Proxy({}, { get });
  }

  start() {
    let main;
    try {
      main = this.source.compile().runInContext(this.realm);
    } catch (error) {
      this.#fail('syntax_error', error);
      return;
    }
    Promise.try(main)
      .then((value) => {
        this.#resultJson = stringifyStrictly(value) ?? 'null';
        this.#unawaited = [...this.channel.waiting.keys()];
      })
      .catch((error) => this.#fail('program_failed', error));
  }

  /** Runs all that can run, including the timers that are due by `time`. */
  async advance(time = 0) {
    try {
      do await setImmediate();
      while (!this.#failure && this.clock.fire(time));
    } catch (error) {
      this.#fail('program_failed', error);
    }
    const calls = this.channel.takeUnsent();
    // Calls that the function did not await hold the program. Timers do not, since most are a race's timeout.
    const isOver = this.#resultJson && this.channel.waiting.size === 0;
    const [unhandled] = this.unhandled.values().map((error) => this.#describe(error, 'Unhandled '));
    if (isOver && unhandled) this.#failure ??= { code: 'program_failed', message: unhandled };
    if (this.#failure) return { calls, failure: this.#failure };
    if (!isOver)
      return { calls, wakeAt: this.clock.wakeAt, unhandled: unhandled?.slice(0, MAX_UNHANDLED_CHARS) };
    const { pendingTimers } = this.clock;
    return { calls, returned: { resultJson: this.#resultJson, unawaited: this.#unawaited, pendingTimers } };
  }

  #call(tool, args, ...rest) {
    // The worker ends the program on seeing the call after the last one allowed.
    if (this.channel.count > this.maxCalls) throw new RangeError('Too many calls.');
    // Made here, for the line of the call.
    const error = new this.realm.Error();
    return new this.realm.Promise((resolve, reject) => {
      if (hasExtraArguments(rest))
        throw new this.realm.TypeError(
          `The tool ${tool} takes one argument and no options, so it was not called.`,
        );
      this.channel.request(tool, args, ({ error: cause, ...result }) => {
        if (!cause) resolve(result);
        else reject(Object.assign(error, result, cause, { name: 'ToolError' }));
      });
      if (this.#resultJson) this.#unawaited.push(this.channel.count - 1);
    });
  }

  #fail(code, error) {
    this.#failure ??= { code, message: this.#describe(error) };
  }

  #describe(error, prefix = '') {
    const line = this.source.findLine(error);
    const origin = error?.name === 'ToolError' ? ` (${error.tool}: ${error.code})` : '';
    const text = types.isNativeError(error) ? `${error.name}: ${error.message}${origin}` : inspect(error);
    return `${line ? `Line ${line}: ` : ''}${prefix}${text}`;
  }
}

/** @type {Program | undefined} */
let program;

process.on('unhandledRejection', (error, promise) => program?.unhandled.set(promise, error));
process.on('rejectionHandled', (promise) => program?.unhandled.delete(promise));

await serve({
  clear() {
    program = undefined;
    return {};
  },
  start(request) {
    program = new Program(request);
    program.start();
    return program.advance();
  },
  piece({ text }) {
    program.channel.addPiece(text);
    return {};
  },
  /** With no outcome, the event is that the next timer is due. */
  step({ now, outcome }) {
    program.clock.now = Math.max(program.clock.now, now);
    if (outcome === undefined) return program.advance(program.clock.wakeAt);
    program.channel.settle(outcome);
    return program.advance();
  },
});
