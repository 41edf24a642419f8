/** The deepest `data` that a call may give. Much deeper, and serializing it overflows the stack. */
export const MAX_RESULT_DEPTH = 512;

/** The greatest `weight` that one message from a tool may make the event loop parse. Any more is over 1 MiB. */
export const MAX_PARSED_VALUES = 550_000;

/** A key that records repeat costs little. A new one takes about as long as three more values, and more memory. */
const NEW_KEY_WEIGHT = 3;
const MAX_RECENT_KEYS = 256;

/** V8 hashes a longer string by its length alone, so parsing many such keys takes quadratic time. */
const MAX_HASHED_CHARS = 16_383;
export const MAX_LONG_KEYS = 8;
export const TOO_MANY_LONG_KEYS = `has over ${MAX_LONG_KEYS} keys of more than ${MAX_HASHED_CHARS} characters`;

/** Any integer of fewer digits is exact as a number. */
const MIN_LONG_DIGITS = 16;

const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const [QUOTE, BACKSLASH, MINUS] = [34, 92, 45];
const FLOAT_MARKS = ['.', 'e', 'E', '+', '-'].map((mark) => mark.charCodeAt(0));

function findClosingQuote(json: string, opening: number): number {
  let at = opening + 1;
  while (at < json.length && json.charCodeAt(at) !== QUOTE) at += json.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at;
}

export interface JsonMeasures {
  /** The deepest level of nesting. */
  deepest: number;
  /** About how many values there are. */
  values: number;
  /** `values`, and more for each key that is not among the recent ones. */
  weight: number;
  /** Brackets that are never closed. */
  unclosed: number;
  /** Keys of over `MAX_HASHED_CHARS` characters. */
  longKeys: number;
}

/** Measures JSON text without parsing it. */
export function measureJson(json: string): JsonMeasures {
  let [deepest, values, unclosed, longKeys, newKeys, stringStart, stringEnd] = [0, 1, 0, 0, 0, 0, 0];
  const recentKeys = new Set<string>();
  for (let at = 0; at < json.length; at++) {
    const mark = json[at];
    if (mark === '"') {
      stringStart = at + 1;
      stringEnd = at = findClosingQuote(json, at);
    } else if (mark === ':' && stringEnd > stringStart) {
      const key = json.slice(stringStart, stringEnd);
      stringStart = stringEnd;
      if (key.length > MAX_HASHED_CHARS) longKeys++;
      else if (!recentKeys.has(key)) {
        if (++newKeys % MAX_RECENT_KEYS === 0) recentKeys.clear();
        recentKeys.add(key);
      }
    } else if (mark === ',') values++;
    else if (mark === '[' || mark === '{') [deepest, values] = [Math.max(deepest, ++unclosed), values + 1];
    else if (mark === ']' || mark === '}') unclosed--;
  }
  return { deepest, values, weight: values + NEW_KEY_WEIGHT * newKeys, unclosed, longKeys };
}

/** A long integer that is written with a point, or a number that is too large to have a value at all. */
const isLongFloat = (number: string): boolean =>
  (number.length > MIN_LONG_DIGITS && /^-?\d+\.0+$/.test(number) && isRounded(number)) ||
  Math.abs(Number(number)) === Infinity;

/** Other text, such as an error page, is left as it is. */
const JSON_START = /^\s*(?:[[{]|-?\d[\d.eE+-]*\s*$)/;

/** JSON text with each integer of 16 or more digits replaced. One pass, where a reviver takes a second a megabyte. */
export function replaceLongIntegers(json: string, replace: (digits: string) => string): string {
  if (!JSON_START.test(json)) return json;
  const pieces: string[] = [];
  let copied = 0;
  for (let at = 0; at < json.length; at++) {
    const first = json.charCodeAt(at);
    if (first === QUOTE) {
      at = findClosingQuote(json, at);
    } else if (isDigit(first) || first === MINUS) {
      const start = at;
      let isInteger = true;
      for (let next = json.charCodeAt(at + 1); ; next = json.charCodeAt(++at + 1)) {
        if (isDigit(next)) continue;
        if (!FLOAT_MARKS.includes(next)) break;
        isInteger = false;
      }
      const number = json.slice(start, at + 1);
      if (isInteger ? number.length < MIN_LONG_DIGITS : !isLongFloat(number)) continue;
      pieces.push(json.slice(copied, start), replace(number));
      copied = at + 1;
    }
  }
  return pieces.join('') + json.slice(copied);
}

/** For JSON that a tool gives back: an integer that a number cannot hold becomes a string of its digits. */
export function quoteLongIntegers(json: string): string {
  return replaceLongIntegers(json, (digits) =>
    Number.isSafeInteger(Number(digits)) ? digits : `"${digits}"`,
  );
}

function significantDigits(number: string): string {
  const [mantissa = ''] = number.replace(/[-.]/g, '').split('e');
  let end = mantissa.length;
  while (mantissa[end - 1] === '0') end--;
  return mantissa.slice(0, end);
}

/** Whether parsing changes the digits of a long integer. */
export function isRounded(digits: string): boolean {
  return significantDigits(String(Number(digits))) !== significantDigits(digits);
}

/** From here up a number is written with an exponent, and is taken for a measurement and not an id. */
const EXPONENT_FROM = 1e21;

/** For JSON that a caller sends: an integer that would be rounded, or sent on as a float, becomes Infinity, for `findInexactNumber` to find. */
export function markRoundedIntegers(json: string): string {
  // Padded, so that a syntax error's position holds for the text that was sent.
  return replaceLongIntegers(json, (digits) =>
    isRounded(digits) || Math.abs(Number(digits)) >= EXPONENT_FROM ? '1e999'.padEnd(digits.length) : digits,
  );
}

/** The second test is for values that another program's parser has already rounded. */
function isInexact(value: number): boolean {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
  if (!Number.isFinite(value)) return true;
  return Math.abs(value) < EXPONENT_FROM && significantDigits(String(value)).length >= MIN_LONG_DIGITS;
}

export const INEXACT_NUMBER = 'is too large to be exact as a number. Send its digits as a string';

/** The path of the first number that is not the one its sender wrote. */
export function findInexactNumber(value: unknown): string[] | undefined {
  if (typeof value === 'number') return isInexact(value) ? [] : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const path = findInexactNumber((value as Record<string, unknown>)[key]);
    if (path) return [String(key), ...path];
  }
  return undefined;
}

/** For a value that is sent on as JSON, where a number that parsing rounded would arrive changed. */
export function parseExactJson(source: string): unknown {
  const value: unknown = JSON.parse(markRoundedIntegers(source));
  const path = findInexactNumber(value);
  if (path) throw new Error(`${path.join('.') || source} ${INEXACT_NUMBER}.`);
  return value;
}

/** Whether JSON text has too many values or long keys to be parsed on the event loop. */
export function isSlowToParse(json: string): boolean {
  if (json.length <= MAX_LONG_KEYS * MAX_HASHED_CHARS) return false;
  const { weight, longKeys } = measureJson(json);
  return weight > MAX_PARSED_VALUES || longKeys > MAX_LONG_KEYS;
}

/** For JSON from another server. Undefined if it is not JSON, or is slow to parse. */
export function parseServerJson(text: string): unknown {
  try {
    return isSlowToParse(text) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}
