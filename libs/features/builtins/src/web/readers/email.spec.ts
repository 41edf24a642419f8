import { expect, test } from '@jest/globals';
import { message } from './email.js';

const read = async (source: string) => (await message({ bytes: Buffer.from(source) })).text;

test.each([
  [' ', 'Code 123456'],
  ['Plain', 'Plain'],
])('P8: beside HTML, the text part %j reads as %j', async (plain, text) => {
  expect(
    await read(
      `Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/plain\n\n${plain}\n--b\nContent-Type: text/html\n\n<p>Code 123456</p>\n--b--\n`,
    ),
  ).toBe(text);
});

test.each([
  ['<table><tr><td>Widget<td>2<td>15.00<tr><td>3<td>40.00</table>', 'Widget 2 15.00\n3 40.00'],
  ['<h1>aB3xk9</h1>', 'aB3xk9'],
  ['<del>$20</del>$19<sup>99</sup>', '~~$20~~$19^99'],
  ['<a href="https://a.test/">Confirm</a>', 'Confirm [https://a.test/]'],
])('P8: the HTML mail %s reads as %j', async (html, text) => {
  expect(await read(`Content-Type: text/html\n\n${html}`)).toBe(text);
});
