import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { runChargedToTenant } from '#platform/process';
import { Scrubber } from './scrubber.js';
import { StringSearch } from './string-search.js';

function scrubberFor(...values: string[]) {
  const scrubber = new Scrubber();
  for (const value of values) scrubber.add(value);
  return scrubber;
}

function split<Whole extends string | Buffer>(whole: Whole, cuts: number[]) {
  const bounds = [0, ...cuts.map((cut) => cut % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return bounds.slice(1).map((end, index) => whole.slice(bounds[index], end) as Whole);
}

const cuts = fc.array(fc.nat(2000), { maxLength: 30 });
const word = (minLength: number, maxLength: number) =>
  fc.string({ unit: fc.constantFrom('a', 'b', '.', '\n'), minLength, maxLength });

test.each([
  ['1', true, 'is 1'],
  ['1', false, 'is [secret]'],
  ['twelve-chars', true, 'is [secret]'],
])('the value %s, with expose %s, comes back as "%s"', (value, expose, shown) => {
  const scrubber = new Scrubber();
  scrubber.add(value, { mayBeSetting: expose });
  expect(scrubber.text(`is ${value}`)).toBe(shown);
});

test.each([
  ["Python's quote", 'pa%2Ass%21%20w~o/r%2Bd%27%3D'],
  ["Go's QueryEscape", 'pa%2Ass%21+w~o%2Fr%2Bd%27%3D'],
  ["PHP's urlencode", 'pa%2Ass%21+w%7Eo%2Fr%2Bd%27%3D'],
  ['Gson', 'pa*ss! w~o/r+d\\u0027\\u003d'],
  ["PHP's htmlspecialchars", 'pa*ss! w~o/r+d&#039;='],
  ["Go's html/template", 'pa*ss! w~o/r&#43;d&#39;='],
  ['Handlebars', 'pa*ss! w~o/r+d&#x27;&#x3D;'],
])('a value is masked as %s writes it', (_, written) => {
  expect(scrubberFor("pa*ss! w~o/r+d'=").text(`is ${written}.`)).toBe('is [secret].');
});

test("a long value's search is built in its tenant's turn", async () => {
  const scrubber = new Scrubber('busy');
  scrubber.add('a "long" välue/'.repeat(1000));
  runChargedToTenant('busy', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2), 50);
  const order: string[] = [];
  await Promise.all([
    scrubber.prepare().then(() => order.push('busy')),
    scrubberFor('short')
      .prepare()
      .then(() => order.push('quiet')),
  ]);
  expect(order).toEqual(['quiet', 'busy']);
});

test('a planted value is masked in every form, wherever it is embedded and however it is split', async () => {
  const forms: ((value: string) => string)[] = [
    (value) => value,
    (value) => value.toLowerCase(),
    (value) => encodeURIComponent(value),
    (value) => new URLSearchParams({ v: value }).toString().slice(2),
    (value) => JSON.stringify(value).slice(1, -1),
    (value) => JSON.stringify(JSON.stringify(value).slice(1, -1)).slice(1, -1),
    (value) => value.replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
    (value) => Buffer.from(value).toString('latin1'),
    (value) => Buffer.from(value).toString('base64').replaceAll('=', ''),
  ];
  const unit = fc.constantFrom(...'aZ09/+=&<"\\ é\n😀');
  const core = fc.string({ unit, minLength: 10, maxLength: 40 }).map((middle) => `K${middle}y`);
  const padding = fc.constantFrom('', ' ', '\n', '\r\n', '\t ');
  const filler = fc.string({ unit: fc.constantFrom(...'#~ \n☃𝄞'), minLength: 1, maxLength: 200 });
  const plants = fc.array(fc.tuple(fc.constantFrom(...forms), filler), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(core, padding, padding, plants, cuts, async (value, a, b, parts, at) => {
    const scrubber = scrubberFor(a + value + b);
    const text = parts.map(([form, after]) => form(value) + after).join('');
    const masked = parts.map(([, after]) => `[secret]${after}`).join('');
    expect(scrubber.text(text)).toBe(masked);
    expect(await scrubber.json({ [text]: [text] })).toEqual({ [masked]: [masked] });
    const stream = scrubber.textStream();
    expect(
      split(text, at)
        .map((piece) => stream.write(piece))
        .join('') + stream.end(),
    ).toBe(masked);
    expect(String(await buffer(scrubber.stream(Readable.from(split(Buffer.from(text), at)))))).toBe(masked);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('overlapping values give the same result however the text is split', async () => {
  const property = fc.property(
    fc.array(word(1, 5), { maxLength: 3 }),
    word(0, 200),
    cuts,
    (values, text, at) => {
      const scrubber = new Scrubber();
      values.forEach((value, index) => scrubber.add(value, { replacement: `<${index}>` }));
      const stream = scrubber.textStream();
      const streamed =
        split(text, at)
          .map((piece) => stream.write(piece))
          .join('') + stream.end();
      expect(streamed).toBe(scrubber.text(text));
      for (const value of values) expect(streamed).not.toContain(value);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500, examples: [[['aa'], 'a'.repeat(99), [30, 61]]] });
});

test('the search covers exactly the characters that a plain search does', async () => {
  const property = fc.property(fc.array(word(1, 4), { maxLength: 5 }), word(0, 30), (sought, text) => {
    const [found, expected] = [Array(text.length).fill(false), Array(text.length).fill(false)];
    const bounds = new StringSearch(sought).find(text);
    for (let index = 0; index < bounds.length; index += 2) found.fill(true, bounds[index], bounds[index + 1]);
    for (let at = 0; at < text.length; at++)
      for (const value of sought) if (text.startsWith(value, at)) expected.fill(true, at, at + value.length);
    expect(found).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each(['', 'u:', 'us:', 'use:'])('a value is masked inside the base64 of "%s" and itself', (user) => {
  const sent = Buffer.from(`${user}sk-0123456789abcdef:x`).toString('base64');
  expect(scrubberFor('sk-0123456789abcdef').text(sent)).toMatch(/^.{0,6}\[secret\].{0,7}$/);
});

test('long text and deep JSON are masked, and the original is left as it was', async () => {
  const scrubber = scrubberFor('sk-0123456789', '4242');
  const given = {
    long: 'sk-0123456789 '.repeat(20_000),
    numbers: [4242, 7],
    ['__proto__']: ['sk-0123456789'],
  };
  expect(JSON.stringify(await scrubber.json(given))).toBe(
    `{"long":"${'[secret] '.repeat(20_000)}","numbers":["[secret]",7],"__proto__":["[secret]"]}`,
  );
  expect(given.numbers).toEqual([4242, 7]);
  let deep = await scrubber.json(JSON.parse(`${'['.repeat(20_000)}4242${']'.repeat(20_000)}`));
  while (Array.isArray(deep)) [deep] = deep;
  expect(deep).toBe('[secret]');
});

test('how much a stream holds back does not show whether a guess is right', () => {
  const scrubber = scrubberFor('sk-0123456789');
  const [right, wrong] = ['sk-01', 'sk-0x'].map((guess) =>
    scrubber.textStream().write('#'.repeat(200) + guess),
  );
  expect(right).toBe(wrong);
  expect(scrubber.textStream().write('a whole line\nsk-')).toBe('a whole line\n');
});

test('text that was cut inside a value keeps no part of the value', () => {
  const scrubber = scrubberFor('sk-0123456789');
  const text = 'sk-0123456789 '.repeat(20);
  for (let length = 0; length < text.length; length++)
    expect(scrubber.text(scrubber.dropOpenEnd(text.slice(0, length)))).toMatch(/^(\[secret\] ?)*$/);
  expect(scrubber.dropOpenEnd('row\nkey sk-012345678')).toBe('row\n');
});

test('secrets that are too long to mask are refused', () => {
  const values = Array.from({ length: 20 }, (_, index) => `${index}é/`.repeat(16_000));
  expect(() => scrubberFor(...values)).toThrow('too long');
});

test('an excerpt is a start of the masked text, wherever the cut falls', async () => {
  await fc.assert(
    fc.property(word(2, 6), word(0, 300), fc.nat(100), (secret, text, maxChars) => {
      const scrubber = scrubberFor(secret);
      const excerpt = scrubber.excerpt(text, maxChars);
      expect(excerpt).toBe(scrubber.text(text).slice(0, Math.min(maxChars, excerpt.length)));
    }),
    { seed: 1 },
  );
  const scrubber = scrubberFor('aaaaaaaaaaaa');
  expect(scrubber.excerpt('a'.repeat(19e6), 2000)).toBe('[secret]');
  expect(scrubber.excerpt('b'.repeat(19e6), 2000)).toBe('b'.repeat(2000));
});

test('a long key is masked', async () => {
  const padding = 'x'.repeat(200_000);
  const masked = await scrubberFor('hunter-two').json({ [`${padding}hunter-two`]: 1 });
  expect(Object.keys(masked)).toEqual([`${padding}[secret]`]);
});

test.each(['key\\/with=sign', 'key/with\\u003dsign'])(
  'the spelling %s is masked inside JSON of our own',
  (spelling) => {
    expect(scrubberFor('key/with=sign').text(JSON.stringify({ body: spelling }))).toBe('{"body":"[secret]"}');
  },
);

test.each([
  'Bearer abcDEF123456xyz',
  'alice:abcDEF123456xyz',
  'abcDEF123456xyz:',
  'abcDEF123456xyz:X',
  'abcDEF123456xyz:x-oauth-basic',
])('the secret part of %s is masked alone too', (value) => {
  const scrubber = new Scrubber();
  scrubber.add(value, { replacement: 'PLACEHOLDER' });
  expect(scrubber.text(`${value}, bad abcDEF123456xyz for alice`)).toBe(
    'PLACEHOLDER, bad [secret] for alice',
  );
});

test.each([
  ['p%40ss%2Fword-0123', 'p@ss/word-0123'],
  ['abcdef+ghijkl+012', 'abcdef ghijkl 012'],
  ['abcdef+ghijkl%3D%3D', 'abcdef ghijkl=='],
  ['me:p%40ss%2Fword-0123', 'p@ss/word-0123'],
  [btoa('me:correct-horse-9'), 'me:correct-horse-9'],
  [btoa('me:correct-horse-9'), 'correct-horse-9'],
  [`Basic ${btoa('key-as-the-user-1:')}`, 'key-as-the-user-1'],
])('P6: %s is masked when a host echoes it as %s', (value, echo) => {
  expect(scrubberFor(value).text(`Wrong: "${echo}".`)).toBe('Wrong: "[secret]".');
});

test.each([
  ["Tr0ub4dor's/horse=9", 'Tr0ub4dor%27s/horse=9'],
  ['correct horse|battery', 'correct%20horse|battery'],
  ['s3cret|S3cretS3cret#1', 's3cret|S3cretS3cret%231'],
])('P6: %s is masked as a URL parser writes it', (value, sent) => {
  expect(scrubberFor(value).text(`No /mcp?key=${sent}&a=1`)).toBe('No /mcp?key=[secret]&a=1');
});

test('a value that is far longer than a secret is refused', () => {
  expect(() => new Scrubber().add('a'.repeat(128 * 1024 + 1))).toThrow('too long');
});

test('the credentials in a value that is JSON are masked alone too', () => {
  const scrubber = new Scrubber();
  scrubber.add(
    '{"address":"ann@example.org","sort_key":"customer_number","auth":{"api_key":"k9Zr4Tq81LmXw0pBv7"}}',
  );
  expect(scrubber.text('ann@example.org customer_number k9Zr4Tq81LmXw0pBv7')).toBe(
    'ann@example.org customer_number [secret]',
  );
});

test("P5: a result is masked in its tenant's turn", async () => {
  const order: string[] = [];
  const mask = async (tenant: string, text: string) => {
    const scrubber = new Scrubber(tenant);
    scrubber.add('token');
    order.push(await scrubber.json(text));
  };
  runChargedToTenant('over', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2), 50);
  await Promise.all([mask('over', 'over token'), mask('within', 'within token')]);
  expect(order).toEqual(['within [secret]', 'over [secret]']);
});

test('P5: masking may double a value, and add a mebibyte', async () => {
  const scrubber = scrubberFor('e');
  expect(await scrubber.json('e'.repeat(100_000))).toHaveLength(800_000);
  expect(await scrubber.json('e, and so '.repeat(300_000))).toHaveLength(5_100_000);
  for (const value of ['e'.repeat(200_000), Array(2000).fill('e'.repeat(100)), { ['e'.repeat(200_000)]: 0 }])
    await expect(scrubber.json(value)).rejects.toMatchObject({ code: 'too_large' });
  await expect(scrubber.bytes(Buffer.alloc(200_000, 'e'))).rejects.toMatchObject({ code: 'too_large' });
});

test.each(['Ãœberraschung-2024-x7Kq', '\ufffdberraschung-2024-x7Kq'])(
  'a value misread as %s is masked',
  (text) => {
    expect(scrubberFor('Überraschung-2024-x7Kq').text(text)).toBe('[secret]');
  },
);
