import jsep from 'jsep';

const MAX_EXPONENT = 1000;
const POWER_PRECEDENCE = 11;

jsep.addBinaryOp('//', 10);
jsep.addBinaryOp('**', POWER_PRECEDENCE, true);
jsep.addBinaryOp('^', POWER_PRECEDENCE, true);

// A power binds more tightly than a sign, so -2 ** 2 is -4. Left alone, the parser would make it 4.
jsep.hooks.add('gobble-token', function (env) {
  if (this.char !== '-') return;
  this.index += 1;
  env.node = { type: 'UnaryExpression', operator: '-', argument: gobblePower(this) };
});

function gobblePower(scope: jsep.HookScope): jsep.Expression {
  const left = scope.gobbleToken() || scope.throwError('Expected a number');
  scope.gobbleSpaces();
  const operator = ['**', '^'].find((text) => scope.expr.startsWith(text, scope.index));
  if (!operator) return left;
  scope.index += operator.length;
  return { type: 'BinaryExpression', operator, left, right: gobblePower(scope) };
}

const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['e', Math.E],
]);

function divisor(value: number): number {
  if (value === 0) throw new Error('division by zero');
  return value;
}

function power(base: number, exponent: number): number {
  if (Math.abs(exponent) > MAX_EXPONENT) throw new Error(`an exponent may be at most ${MAX_EXPONENT}`);
  return base ** exponent;
}

// `//` and `%` round down, as in Python, which is what models write.
const OPERATORS = new Map<string, (a: number, b: number) => number>([
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
  ['*', (a, b) => a * b],
  ['/', (a, b) => a / divisor(b)],
  ['//', (a, b) => Math.floor(a / divisor(b))],
  ['%', (a, b) => (a % divisor(b)) + (a % b !== 0 && a < 0 !== b < 0 ? b : 0)],
  ['**', power],
  ['^', power],
]);

type Signature = [apply: (...values: number[]) => number, least: number, most: number];

const FUNCTIONS = new Map<string, Signature>([
  ...(
    [
      'abs',
      'sqrt',
      'exp',
      'log10',
      'log2',
      'sin',
      'cos',
      'tan',
      'asin',
      'acos',
      'atan',
      'floor',
      'ceil',
    ] as const
  ).map((name): [string, Signature] => [name, [(value) => Math[name](value), 1, 1]]),
  ['min', [Math.min, 1, Infinity]],
  ['max', [Math.max, 1, Infinity]],
  ['pow', [power, 2, 2]],
  ['log', [(value, base = Math.E) => Math.log(value) / Math.log(base), 1, 2]],
  [
    'round',
    [
      (value, digits = 0) => (Math.sign(value) * Math.round(Math.abs(value) * 10 ** digits)) / 10 ** digits,
      1,
      2,
    ],
  ],
]);

function finite(value: number): number {
  if (Number.isNaN(value)) throw new Error('the result is not a real number');
  if (!Number.isFinite(value)) throw new Error('the result is infinite or too large');
  return value;
}

function evaluateNode(expression: jsep.Expression): number {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Literal' && typeof node.value === 'number') return finite(node.value);
  if (node.type === 'Identifier') {
    const value = CONSTANTS.get(node.name);
    if (value === undefined) throw new Error(`"${node.name}" is not a known constant`);
    return value;
  }
  if (node.type === 'UnaryExpression' && '+-'.includes(node.operator)) {
    return (node.operator === '-' ? -1 : 1) * evaluateNode(node.argument);
  }
  if (node.type === 'BinaryExpression') {
    const operate = OPERATORS.get(node.operator);
    if (!operate) throw new Error(`"${node.operator}" is not an arithmetic operator`);
    return finite(operate(evaluateNode(node.left), evaluateNode(node.right)));
  }
  if (node.type === 'CallExpression' && node.callee.type === 'Identifier') {
    const { name } = node.callee as jsep.Identifier;
    const [apply, least = 0, most = 0] = FUNCTIONS.get(name) ?? [];
    if (!apply) throw new Error(`"${name}" is not a known function`);
    const count = node.arguments.length;
    if (count < least || count > most) throw new Error(`${name} cannot take ${count} arguments`);
    return finite(apply(...node.arguments.map(evaluateNode)));
  }
  throw new Error('it is not one arithmetic expression');
}

export function evaluate(expression: string): number {
  return evaluateNode(jsep(expression)) + 0;
}
