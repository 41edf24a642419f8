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
  ['<table><tr><td rowspan=0>EU<td>1<tr><td>2</table>', 'EU 1\n2'],
  ['<h1>aB3xk9</h1>', 'aB3xk9'],
  ['<del>$20</del>$19<sup>99</sup>', '~~$20~~$19^99'],
  ['<a href="https://a.test/">Confirm</a>', 'Confirm [https://a.test/]'],
])('P8: the HTML mail %s reads as %j', async (html, text) => {
  expect(await read(`Content-Type: text/html\n\n${html}`)).toBe(text);
});

test.each([
  ['<OL reversed><li>&lt;é&gt;<li>b &amp;amp; c</OL>', '2. <é> 1. b &amp; c'],
  ['<ol><li>a<li value=7>b<li>c</ol>', '1. a 7. b 8. c'],
])('P8: the list %s keeps its numbers', async (html, text) => {
  expect((await read(`Content-Type: text/html\n\n${html}`)).replace(/\s+/g, ' ')).toBe(text);
});

test('P8: a large inline image does not hide the text after it', async () => {
  const image = `<div style="background: url(data:image/png;base64,${'A'.repeat(2 ** 24)})"></div>`;
  expect(await read(`Content-Type: text/html\n\n<p>Report</p>${image}<p>Total 5</p>`)).toMatch(
    /^Report\s+Total 5$/,
  );
});

const HTML_PART = 'Content-Type: text/html\n\n<del>$20</del> 10<sup>6</sup>';
const PLAIN_PART = 'Content-Type: text/plain\n\n  a <b>  c';
const multipart = (kind: string, ...parts: string[]) =>
  `Content-Type: multipart/${kind}; boundary=${kind}\n\n${parts.map((part) => `--${kind}\n${part}\n`).join('')}--${kind}--\n`;

test.each([
  ['a footer', HTML_PART],
  ['a footer and a blank alternative', multipart('alternative', 'Content-Type: text/plain\n\n ', HTML_PART)],
  ['a footer, in a forwarded message', `Content-Type: message/rfc822\n\nSubject: Sale\n${HTML_PART}`],
])('P8: an HTML part with %s reads as it does alone', async (_, part) => {
  expect(await read(multipart('mixed', part, PLAIN_PART))).toMatch(/~~\$20~~ 10\^6\n+ {2}a <b> {2}c$/);
});

test('P8: a forwarded HTML message keeps its subject', async () => {
  const forwarded = `Content-Type: message/rfc822\n\nSubject: Sale\n${HTML_PART}`;
  expect(await read(multipart('mixed', forwarded))).toMatch(/Subject:?\s+Sale[^]*10\^6/);
});
