import { Ratio } from './ratio.js';

const MAX_EXPONENT = 1000;
/** A longer fraction is rounded, which keeps each step quick. */
const MAX_HEX_DIGITS = 4000;
/** A sum that is this much smaller than its huge terms has lost most of its digits. */
const CANCELLATION = 1e-6;
/** Below this, a floating-point number has lost digits. */
const MIN_NORMAL = 2 ** -1022;

/** Exact, or a number that was rounded on the way. */
export type Value = Ratio | number;
type Operation = (a: Value, b: Value) => Value;

export const toNumber = (value: Value): number =>
  typeof value === 'number' ? value : value.toNumber() || value.sign * Number.MIN_VALUE;
export const isHuge = (value: Value): boolean => Math.abs(toNumber(value)) > Number.MAX_SAFE_INTEGER;
export const negate = (value: Value): Value => (typeof value === 'number' ? -value : value.negated());
const isZero = (value: Value): boolean => (typeof value === 'number' ? value : value.sign) === 0;
export const isTiny = (value: Value): boolean => !isZero(value) && Math.abs(toNumber(value)) < MIN_NORMAL;

/**
 * For a result that scales with its factors. One that underflows stays tiny, not zero, so that it can still be added to
 * something, but not scaled back up.
 */
function checkScaled(result: Value, ...factors: Value[]): Value {
  if (typeof result !== 'number' || factors.some(isZero)) return result;
  if (result === 0) return Object.is(result, -0) ? -Number.MIN_VALUE : Number.MIN_VALUE;
  if (factors.some(isTiny) && !isTiny(result)) refuseRounded('small');
  return result;
}

/** Checks the result of each step. */
export function checkRange(value: Value): Value {
  const number = toNumber(value);
  if (Number.isNaN(number)) throw new Error('the result is not a real number');
  if (!Number.isFinite(number)) throw new Error('the result is infinite or too large');
  return typeof value !== 'number' && value.hexDigits > MAX_HEX_DIGITS ? number : value;
}

export function parseLiteral(text: string): Value {
  const [digits = '', exponent = '0'] = text.split(/e/i);
  if (Math.abs(Number(exponent)) <= MAX_EXPONENT) return Ratio.parse(text);
  return checkScaled(Number(text), Ratio.parse(digits));
}

function refuseRounded(size: 'large' | 'small' = 'large'): never {
  throw new Error(`the result depends on digits that were lost when a very ${size} number was rounded`);
}

/** For a result that depends on the last digits of its operand. */
const withAllDigits = (value: number): number => (isHuge(value) ? refuseRounded() : value);
const notTiny = (value: Value): number => (isTiny(value) ? refuseRounded('small') : toNumber(value));

const operation =
  (exact: (a: Ratio, b: Ratio) => Value, rounded: (a: number, b: number) => number): Operation =>
  (a, b) =>
    typeof a === 'number' || typeof b === 'number' ? rounded(toNumber(a), toNumber(b)) : exact(a, b);

const dividing =
  (operate: Operation): Operation =>
  (a, b) => {
    if (isZero(b)) throw new Error('division by zero');
    return operate(a, b);
  };

const add = operation(
  (a, b) => a.plus(b),
  (a, b) => (isHuge(a) && Math.abs(a + b) < Math.abs(a) * CANCELLATION ? refuseRounded() : a + b),
);
const subtract: Operation = (a, b) => add(a, negate(b));
const multiply = operation(
  (a, b) => a.times(b),
  (a, b) => a * b,
);
const divide = operation(
  (a, b) => a.dividedBy(b),
  (a, b) => a / b,
);

const power: Operation = (base, given) => {
  const exponent = toNumber(given);
  if (Math.abs(exponent) > MAX_EXPONENT) throw new Error(`an exponent may be at most ${MAX_EXPONENT}`);
  const approximate = (): Value => checkScaled(toNumber(base) ** exponent, base);
  if (typeof base === 'number' || typeof given === 'number' || !given.isInteger || base.sign === 0)
    return approximate();
  const isShort = (base.hexDigits - 1) * Math.abs(exponent) <= MAX_HEX_DIGITS;
  return isShort ? base.toPower(exponent) : approximate();
};

// `//` and `%` round down, as in Python, which is what models write.
export const OPERATORS = new Map<string, Operation>([
  ['+', add],
  ['-', subtract],
  ['*', (a, b) => checkScaled(multiply(a, b), a, b)],
  ['/', dividing((a, b) => checkScaled(divide(a, b), a, b))],
  [
    '//',
    dividing(
      operation(
        (a, b) => a.dividedBy(b).floor(),
        (a, b) => floor(checkScaled(a / b, a, b)).toNumber(),
      ),
    ),
  ],
  [
    '%',
    dividing(
      operation(
        (a, b) => a.minus(a.dividedBy(b).floor().times(b)),
        (a, b) => (withAllDigits(a) % b) + (a % b !== 0 && a < 0 !== b < 0 ? b : 0),
      ),
    ),
  ],
  ['**', power],
  ['^', power],
]);

function floor(value: Value): Ratio {
  return typeof value === 'number' ? new Ratio(BigInt(Math.floor(withAllDigits(value)))) : value.floor();
}

function round(value: Value, given: Value = 0): Value {
  const digits = toNumber(given);
  if (!Number.isInteger(digits) || Math.abs(digits) > MAX_EXPONENT)
    throw new Error(`round takes a whole number of digits, at most ${MAX_EXPONENT}`);
  if (typeof value !== 'number') return value.round(digits);
  const rounded = Ratio.parse(String(value)).round(digits);
  return isHuge(value) ? rounded.toNumber() : rounded;
}

function logarithm(value: Value, base: Value = Math.E): number {
  return isZero(base) ? NaN : Math.log(notTiny(value)) / Math.log(notTiny(base));
}

const isBelow = (a: Value, b: Value): boolean =>
  typeof a === 'number' || typeof b === 'number' ? toNumber(a) < toNumber(b) : a.minus(b).sign < 0;

type Signature = [apply: (first: Value, ...others: Value[]) => Value, least: number, most: number];

export const FUNCTIONS = new Map<string, Signature>([
  ...(['sqrt', 'asin', 'atan'] as const).map((name): [string, Signature] => [
    name,
    [(value) => checkScaled(Math[name](toNumber(value)), value), 1, 1],
  ]),
  ...(['log10', 'log2'] as const).map((name): [string, Signature] => [
    name,
    [(value) => Math[name](notTiny(value)), 1, 1],
  ]),
  ...(['sin', 'cos', 'tan'] as const).map((name): [string, Signature] => [
    name,
    [(value) => Math[name](withAllDigits(toNumber(value))), 1, 1],
  ]),
  ['exp', [(value) => checkScaled(Math.exp(toNumber(value))), 1, 1]],
  ['acos', [(value) => Math.acos(toNumber(value)), 1, 1]],
  ['abs', [(value) => (typeof value === 'number' ? Math.abs(value) : value.abs()), 1, 1]],
  ['floor', [floor, 1, 1]],
  ['ceil', [(value) => floor(negate(value)).negated(), 1, 1]],
  ['round', [round, 1, 2]],
  ['min', [(...values) => values.reduce((a, b) => (isBelow(b, a) ? b : a)), 1, Infinity]],
  ['max', [(...values) => values.reduce((a, b) => (isBelow(a, b) ? b : a)), 1, Infinity]],
  ['pow', [(base, exponent = 1) => power(base, exponent), 2, 2]],
  ['log', [logarithm, 1, 2]],
]);
