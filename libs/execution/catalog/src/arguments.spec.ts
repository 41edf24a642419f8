import { expect, test } from '@jest/globals';
import { checkArguments } from './arguments.js';
import { compileSchema } from './schema-check.js';

let tenants = 0;
const check = (inputSchema: any, args: any, sender?: 'model') =>
  checkArguments(`t${tenants++}`, { name: 'tool', inputSchema }, args, sender);
const taking = (value: unknown, rest = {}) => ({ type: 'object', properties: { value }, ...rest });
const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const optional = (schema: object) => ({ anyOf: [schema, { type: 'null' }] });
const closed = (name: string) => ({ properties: { [name]: text }, additionalProperties: false });

test.each<[string, object, unknown, unknown?]>([
  ['a draft 7 tuple', taking({ type: 'array', items: [text, integer] }), ['a', 1], ['a', 'b']],
  ['a closed tuple', taking({ items: [text], additionalItems: false }), ['a'], ['a', 'b']],
  ["draft 4's bounds", taking({ minimum: 0, exclusiveMinimum: true, id: 'x' }), 1, 0],
  ["draft 3's required", taking({ properties: { a: { required: true } } }), { a: 1 }, {}],
  ['dependencies', taking({ dependencies: { a: ['b'] } }), { a: 1, b: 1 }, { a: 1 }],
  ["Python's type names", taking({ type: 'List', items: 'int' }), [1], [{}]],
  ['an unknown type', taking({ type: 'any' }), [1]],
  ['bounds as text, and null keywords', taking({ maximum: '5', enum: null, items: null }), 5, 6],
  ['nullable with no type', taking({ nullable: true, allOf: [text] }), null, {}],
  ['a nullable enum', taking({ ...text, nullable: true, enum: ['a'] }), null, 'b'],
  ['an empty enum', taking({ ...text, enum: [] }), 'a'],
  ['an enum of another type', taking({ ...text, enum: [1, 2] }), 1, 3],
  ["an array's enum", taking({ type: 'array', enum: ['a'] }), ['a'], ['b']],
  ['crossed bounds', taking({ minLength: 5, maxLength: 2 }), 'abc'],
  ['choices that overlap', taking({ oneOf: [integer, { type: 'number' }] }), 1, {}],
  [
    'one of two names',
    taking({ oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
    { a: 1 },
    { a: 1, b: 1 },
  ],
  [
    'closed parts',
    taking({ allOf: [closed('a'), { $ref: '#/$defs/b' }] }, { $defs: { b: closed('b') } }),
    { a: '', b: '' },
    { b: {} },
  ],
  ['a required name with no property', { properties: {}, required: ['value'] }, 1],
  ['cents', taking({ multipleOf: 0.01 }), 19.99, 19.995],
  ['an anchor', taking({ $ref: '#n' }, { $defs: { n: { $anchor: 'n', ...integer } } }), 1, {}],
  ['a bare $id', taking({ $id: 'T', type: 'array', items: { $ref: 'T' } }), [[]], [{}]],
  ['nested definitions', taking({ $ref: '#/$defs/n', $defs: { n: integer } }), 1, {}],
  ['moved definitions', taking({ $ref: '#/components/schemas/N' }, { $defs: { N: integer } }), 1, {}],
  ['components', taking({ $ref: '#/components/N' }, { components: { N: { type: 'int' } } }), 1, {}],
  [
    'a path into a tuple',
    taking({ items: [integer, { $ref: '#/properties/value/items/0' }] }),
    [1, 2],
    [1, {}],
  ],
  ['another document', taking({ $ref: 'https://schemas.test/x.json' }), 1],
  ['an unused dangling reference', taking(text, { $defs: { a: { $ref: '#/$defs/gone' } } }), 'a'],
  ['a loop', taking({ ...integer, allOf: [{ $ref: '#/properties/value' }] }), 1, {}],
  ['a needless escape', taking({ pattern: '^ftp\\:' }), 'ftp:', 'http:'],
  ['a root that is not an object', taking(text, { type: 'array' }), 'a'],
])('a schema with %s can be called', async (_, schema, ...[good, bad]) => {
  expect(await check(schema, { value: good })).toEqual({ value: good });
  if (bad !== undefined) await expect(check(schema, { value: bad })).rejects.toMatchObject({ status: 422 });
});

test.each<[object, unknown]>([
  [{ ...text, default: null }, undefined],
  [{ ...text, minLength: 1, default: '' }, undefined],
  [{ enum: ['a'], default: 'b' }, undefined],
  [{ type: 'array', items: text, default: [{}] }, undefined],
  [{ properties: {}, required: ['a'], default: {} }, undefined],
  [{ ...integer, default: '10' }, 10],
  [{ ...optional(text), default: null }, null],
  [{ properties: { a: { default: 1 } }, default: {} }, { a: 1 }],
])('the default of %j is %j', async (schema, value) => {
  expect(await check(taking(schema), {})).toEqual({ value });
});

test.each<[object, unknown, unknown]>([
  [text, null, undefined],
  [{ ...integer, default: 3 }, null, 3],
  [optional(text), null, null],
  [optional({ properties: { a: text }, type: 'object' }), { a: null }, {}],
  [optional(integer), '5', 5],
  [{ enum: [1, 2] }, '2', 2],
  [{ type: 'boolean' }, 'True', true],
  [{ type: 'array', items: integer }, '["1"]', [1]],
])('for %j, %j is taken as %j', async (schema, given, value) => {
  expect(await check(taking(schema), { value: given })).toEqual({ value });
});

test.each<[object, unknown, unknown]>([
  [text, 12345, '12345'],
  [text, { a: 1 }, '{"a":1}'],
  [integer, '', undefined],
  [optional(integer), 'None', undefined],
  [{ enum: ['open', 'closed'] }, 'Open', 'open'],
  [{ type: 'array', items: text }, 'bug', ['bug']],
])('for %j, %j is taken as %j from a model, and refused from a program', async (schema, given, value) => {
  expect(await check(taking(schema), { value: given }, 'model')).toEqual({ value });
  await expect(check(taking(schema), { value: given })).rejects.toMatchObject({ status: 422 });
});

test.each<[object, unknown]>([
  [text, 3.1],
  [integer, '1234567890123456789'],
  [{ type: 'object' }, '{"id":1234567890123456789}'],
  [{ type: 'array', items: text }, 'a, b'],
  [{ enum: ['ab', 'AB'] }, 'Ab'],
  [{ type: 'array', items: text }, [null]],
])('for %j, %j could mean two things, and is refused', async (schema, value) => {
  await expect(check(taking(schema), { value }, 'model')).rejects.toMatchObject({ status: 422 });
});

test('null does not stand in for a required argument', async () => {
  await expect(check(taking(text, { required: ['value'] }), { value: null })).rejects.toThrow(
    'value: is required',
  );
});

test.each(['dependentRequired', 'dependencies'])(
  'P5: the names in %s count as parts of a schema',
  async (keyword) => {
    const needing = (length: number) => ({
      [keyword]: { a: Array.from({ length }, (_, index) => `n${index}`) },
    });
    expect(compileSchema(needing(10), 'program', 100)).toBeDefined();
    expect(compileSchema(needing(200), 'program', 100)).toBeUndefined();
    await expect(check(needing(200), { a: 1 })).rejects.toThrow('n0: is required');
  },
);

test("P5: a validator's size counts its parts and its patterns", () => {
  const measure = (value: object) => compileSchema(taking(value), 'program', 100)!.validator.bytes;
  const properties = Object.fromEntries(Array.from({ length: 95 }, (_, index) => [`p${index}`, text]));
  expect(measure(text)).toBeLessThan(40_000);
  expect(measure({ properties })).toBeGreaterThan(175_000);
  expect(measure({ pattern: 'a{900}' })).toBeGreaterThan(100_000);
});
