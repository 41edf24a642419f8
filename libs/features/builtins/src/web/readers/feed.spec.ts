import { expect, test } from '@jest/globals';
import { feed } from './feed.js';

test('P8: a feed that was cut between two items is refused', () => {
  const bytes = Buffer.from('<rss version="2.0"><channel><title>t</title><item><title>a</title></item>');
  expect(() => feed({ url: 'https://a.test/', status: 200, headers: {}, bytes, truncated: true })).toThrow(
    'too large',
  );
});

test('P8: a feed that its server sent half-written is refused', () => {
  const start = '<rss version="2.0"><channel><title>t</title><item><title>a</title></item>';
  const read = (text: string) =>
    feed({ url: 'https://a.test/', status: 200, headers: {}, bytes: Buffer.from(text), truncated: false });
  expect(() => read(start)).toThrow('stops before its end');
  expect(read(`${start}</channel></rss>\n<!-- cached -->`).items).toHaveLength(1);
});

test.each([
  ['<table><tr><td>2<td>15.00</table>', '2 15.00'],
  ['a'.repeat(500), 'a'.repeat(500)],
  ['a'.repeat(501), `${'a'.repeat(500)}…`],
])('P8: a summary keeps cells apart, and marks a cut (%#)', (html, summary) => {
  const bytes = Buffer.from(
    `<rss version="2.0"><channel><item><description><![CDATA[${html}]]></description></item></channel></rss>`,
  );
  expect(
    feed({ url: 'https://a.test/', status: 200, headers: {}, bytes, truncated: false }).items,
  ).toMatchObject([{ summary }]);
});

test.each([
  '{"version":"https://jsonfeed.org/version/1.1","title":"t","items":[{"id":"1","summary":"Use Vec<u8>"}]}',
  '{"version":"https://jsonfeed.org/version/1.1","title":"t","items":[{"id":"1","content_text":"Use Vec<u8>"}]}',
  '{"version":"https://jsonfeed.org/version/1.1","title":"t","items":[{"id":"1","content_html":"<p>Use Vec&lt;u8>"}]}',
  ...['>Use Vec&lt;u8>', ' type="html">&lt;p>Use Vec&amp;lt;u8>'].map(
    (rest) =>
      `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><summary${rest}</summary></entry></feed>`,
  ),
])('P8: only a summary in HTML loses its tags: %s', (text) => {
  const bytes = Buffer.from(text);
  expect(
    feed({ url: 'https://a.test/', status: 200, headers: {}, bytes, truncated: false }).items,
  ).toMatchObject([{ summary: 'Use Vec<u8>' }]);
});
