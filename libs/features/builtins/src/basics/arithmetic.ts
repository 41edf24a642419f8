import jsep from 'jsep';
import {
  checkRange,
  FUNCTIONS,
  isHuge,
  isTiny,
  negate,
  OPERATORS,
  parseLiteral,
  toNumber,
  type Value,
} from './operations.js';
import { Ratio } from './ratio.js';

const POWER_PRECEDENCE = 11;

jsep.addBinaryOp('//', 10);
jsep.addBinaryOp('**', POWER_PRECEDENCE, true);
jsep.addBinaryOp('^', POWER_PRECEDENCE, true);

// A power binds more tightly than a sign, so -2 ** 2 is -4. Left alone, the parser would make it 4.
jsep.hooks.add('gobble-token', function (env) {
  if (this.char !== '-') return;
  this.index += 1;
  env.node = { type: 'UnaryExpression', operator: '-', argument: parsePower(this) };
});

function parsePower(scope: jsep.HookScope): jsep.Expression {
  const left = scope.gobbleToken() || scope.throwError('Expected a number');
  scope.gobbleSpaces();
  const operator = ['**', '^'].find((text) => scope.expr.startsWith(text, scope.index));
  if (!operator) return left;
  scope.index += operator.length;
  return { type: 'BinaryExpression', operator, left, right: parsePower(scope) };
}

const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['e', Math.E],
]);

function evaluateNode(expression: jsep.Expression): Value {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Literal' && typeof node.value === 'number') return checkRange(parseLiteral(node.raw));
  if (node.type === 'Identifier') {
    const value = CONSTANTS.get(node.name);
    if (value === undefined) throw new Error(`"${node.name}" is not a known constant`);
    return value;
  }
  if (node.type === 'UnaryExpression' && '+-'.includes(node.operator)) {
    const value = evaluateNode(node.argument);
    return node.operator === '-' ? negate(value) : value;
  }
  if (node.type === 'BinaryExpression') {
    const operate = OPERATORS.get(node.operator);
    if (!operate) throw new Error(`"${node.operator}" is not an arithmetic operator`);
    return checkRange(operate(evaluateNode(node.left), evaluateNode(node.right)));
  }
  if (node.type === 'CallExpression' && node.callee.type === 'Identifier') {
    const { name } = node.callee as jsep.Identifier;
    const [apply, least = 0, most = 0] = FUNCTIONS.get(name) ?? [];
    if (!apply) throw new Error(`"${name}" is not a known function`);
    const [first, ...others] = node.arguments.map(evaluateNode);
    const count = node.arguments.length;
    if (first === undefined || count < least || count > most)
      throw new Error(`${name} cannot take ${count} arguments`);
    return checkRange(apply(first, ...others));
  }
  throw new Error('it is not one arithmetic expression');
}

export interface Calculation {
  /** An integer that JSON's numbers cannot carry exactly is given as its digits. */
  value: number | string;
  text: string;
}

/** Arithmetic on decimals is exact, and is rounded once, at the end, if the result is no integer. */
export function evaluate(expression: string): Calculation {
  const result = evaluateNode(jsep(expression));
  const isLost = typeof result === 'number' || result.toNumber() === 0;
  if (isTiny(result) && isLost) return { value: 0, text: 'about 0' };
  const value = toNumber(result) + 0;
  if (!isHuge(value)) return { value, text: String(value) };
  if (typeof result === 'number' || !result.isInteger)
    return { value, text: `about ${value.toExponential()}` };
  const text = String(result.top);
  return { value: Ratio.parse(String(value)).top === result.top ? value : text, text };
}
