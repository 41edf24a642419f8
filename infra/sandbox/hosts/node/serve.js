import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { describeFields, stringifyStrictly } from './json.js';

const [REQUESTS, REPLIES] = [3, 4];

/** @typedef {{ data?: unknown, extra?: object, error?: string, fault?: { file?: string, line?: number } }} Reply */

/**
 * The convention that OwliaBot and FERAL share: a result with `success` is an envelope, any other is data.
 * @param {unknown} result
 * @returns {Reply}
 */
export function toReply(result) {
  if (typeof result !== 'object' || result === null || !('success' in result)) return { data: result };
  const { success, error, ...rest } = result;
  const isWrapped = 'data' in rest || Object.keys(rest).length === 0;
  const data = isWrapped ? rest.data : rest;
  const beside = Object.entries({ ...(isWrapped && rest), ...(success && error && { error }) }).filter(
    ([name, value]) => name !== 'data' && name !== 'status_code' && value != null,
  );
  const extra = beside.length > 0 ? Object.fromEntries(beside) : undefined;
  return success
    ? { data, extra }
    : { data, extra, error: String(error?.message ?? (error || 'The skill reported a failure.')) };
}

/** @param {unknown} data */
function findAlteration(data) {
  try {
    stringifyStrictly(data);
  } catch (error) {
    return error.message;
  }
}

/** @param {Reply} reply */
function encode({ extra, ...reply }) {
  try {
    if (['function', 'symbol'].includes(typeof reply.data)) throw new TypeError(`a ${typeof reply.data}`);
    // The skill's work is done, so a value that JSON changes is reported and does not fail the call.
    const alteration = findAlteration(reply.data);
    return JSON.stringify({ ...reply, extraJson: extra && describeFields(extra), alteration });
  } catch (error) {
    return JSON.stringify({ error: `The skill returned something that is not JSON: ${error.message}` });
  }
}

/**
 * Answers each line of JSON on descriptor 3 with one on descriptor 4.
 * @param {Record<string, (request: object) => Reply | Promise<Reply>>} handlers By the request's `op`.
 */
export async function serve(handlers) {
  // A rejected promise left by an earlier call must not end the current call.
  process.on('unhandledRejection', console.error);
  for await (const line of createInterface({ input: new Socket({ fd: REQUESTS, writable: false }) })) {
    const request = JSON.parse(line);
    const reply = await Promise.try(handlers[request.op], request).catch((error) => {
      console.error(error);
      return { error: String(error?.message || error), fault: error?.fault };
    });
    writeFileSync(REPLIES, `${encode(reply)}\n`);
  }
  process.exit(0);
}
