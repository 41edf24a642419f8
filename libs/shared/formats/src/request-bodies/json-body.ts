import { parse } from 'secure-json-parse';
import {
  decodeStrictly,
  findInexactNumber,
  INEXACT_NUMBER,
  invalid,
  markRoundedIntegers,
  measureJson,
  errorMessage,
  MAX_LONG_KEYS,
  Problem,
  TOO_MANY_LONG_KEYS,
} from '#shared/contracts';

export interface JsonRules {
  maxJsonDepth: number;
  /** Numbers that cannot be exact are left for admission, which refuses only the call that holds one. */
  carriesCalls?: boolean;
}

/** JSON that a client sent. */
export function parseRequestJson(bytes: Uint8Array, { maxJsonDepth, carriesCalls }: JsonRules): unknown {
  if (bytes.length === 0) return undefined;
  const text = decodeStrictly(bytes);
  if (text === undefined) throw new Problem('bad_request', 'The request body is not UTF-8.');
  const { deepest, unclosed, longKeys } = measureJson(text);
  if (deepest > maxJsonDepth && unclosed === 0)
    throw new Problem('invalid_request', `The JSON is nested more than ${maxJsonDepth} levels deep.`);
  if (longKeys > MAX_LONG_KEYS) throw new Problem('invalid_request', `The JSON ${TOO_MANY_LONG_KEYS}.`);
  let value: unknown;
  try {
    value = parse(markRoundedIntegers(text));
  } catch (error) {
    throw new Problem('bad_request', `The request body is not JSON: ${errorMessage(error)}`);
  }
  const path = carriesCalls ? undefined : findInexactNumber(value)?.join('.');
  if (path !== undefined) throw invalid('invalid_request', 'Bad body', [{ path, message: INEXACT_NUMBER }]);
  return value;
}
