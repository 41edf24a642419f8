import { expect, test } from '@jest/globals';
import { maskFile } from './files.js';
import { blankRecord, listValues, maskRecord } from './records.js';

const rules: any = { detect: ['email', 'card', 'phone', 'ssn'] };
const mask = (output: string) => maskRecord({ rules, values: [], record: { output } }).output;

test.each([
  ["to 'ada.l+x@mail.example.co.uk'.", "to '[redacted]'."],
  ['?to=zoë%40example.com&n=1', '?to=[redacted]&n=1'],
  ['2024 4111 1111 1111 1111 123', '2024 [redacted] 123'],
  ['card=4111111111111111;3782-822463-10005', 'card=[redacted];[redacted]'],
  ['q=pay%204111%201111%201111%201111', 'q=pay%20[redacted]'],
  ['+44 20 7946 0958 or (415) 555-0132', '[redacted] or [redacted]'],
  ['ssn 078-05-1120.', 'ssn [redacted].'],
])('%s is masked', (text, masked) => expect(mask(text)).toBe(masked));

test.each([
  '4111 1111 1111 1112',
  'at 1767225600004, 0.4111111111111111',
  '2026-12-29T15:24:18.000+01:00 from 192.168.100.200',
  'react@19.1.0 and @types/node',
])('%s is left alone', (text) => expect(mask(text)).toBe(text));

test('paths mask whole fields, and their values wherever they overlap other matches', () => {
  const paths = ['pin', '$.data.people[*].name'];
  const args = { pin: 12, card: 4111111111111111, 'a@example.com': 1, 'b@example.com': 2 };
  const data = { people: [{ name: { first: 'grace' }, age: 85 }] };
  const record = { args, result: { data, output: 'grace is grace.h@example.com, 12' } };
  const values = listValues({ args, data }, paths);
  expect(maskRecord({ rules: { ...rules, paths }, values, record })).toEqual({
    args: { pin: '[redacted]', card: '[redacted]', '[redacted]': 1, '[redacted] 3': 2 },
    result: { data: { people: [{ name: '[redacted]', age: 85 }] }, output: '[redacted] is [redacted], 12' },
  });
});

test('a record keeps its shape, even when everything matches or nothing can be searched', () => {
  const record = {
    args: { id: 'x' },
    error: { code: 'failed', message: '😀 no' },
    files: [{ id: 'f', size: 3 }],
  };
  const kept = { error: { code: 'failed', message: '[redacted]' }, files: record.files };
  expect(maskRecord({ rules: { patterns: ['.*'] }, values: [], record })).toEqual({
    ...kept,
    args: { '[redacted]': '[redacted]' },
  });
  expect(blankRecord(record)).toEqual({ ...kept, args: {} });
});

test.each<[string, (text: string) => Buffer]>([
  ['UTF-8 with a byte-order mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['Latin-1', (text) => Buffer.from(text, 'latin1')],
  ['UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('a file in %s keeps its other bytes', (_, encode) => {
  const masked = maskFile({ rules, values: [], isData: false, bytes: encode('Zoë,zoë@example.com\r\n') });
  expect(masked).toEqual(encode('Zoë,[redacted]\r\n'));
});

test('P5: the search for values stops once they are too many, and counts a repeated value once', () => {
  const many = Array.from({ length: 20_000 }, (_, index) => `value${index}`);
  const data = Object.defineProperty({ many }, 'later', {
    enumerable: true,
    get: () => {
      throw new Error('It read on.');
    },
  });
  expect(listValues({ data }, ['data.*'])).toBeNull();
  expect(listValues({ data: many.map(() => 'same') }, ['data.*'])).toEqual(['same']);
});

test('a number is found after a JSON escape that ends in a digit', () => {
  // As .NET writes quotes inside a string.
  const output = String.raw`"card \u00224111111111111111\u0022, ssn \u0027123-45-6789\u0027"`;
  expect(maskRecord({ rules: { detect: ['card', 'ssn'] }, values: [], record: { output } })).toEqual({
    output: String.raw`"card \u0022[redacted]\u0022, ssn \u0027[redacted]\u0027"`,
  });
});

test('P8: masking a data file sees and keeps every digit of a long integer', () => {
  const bytes = Buffer.from('{"id":1234567890123456789,"card":6011000000000000001,"to":"a@b.example"}');
  const masked = maskFile({ rules: { detect: ['card', 'email'] }, values: [], isData: true, bytes });
  expect(String(masked)).toBe('{"id":"1234567890123456789","card":"[redacted]","to":"[redacted]"}');
});
