import { describe, expect, test } from '@jest/globals';
import { article } from './article.js';
import { records } from './html-extraction.js';

const page = (html: string) => ({
  url: 'https://a.test/',
  status: 200,
  headers: {},
  bytes: Buffer.from(html),
  truncated: false,
});
const scrape = (html: string, wanted: object) =>
  records(page(html), { extract: 'records', limit: 10, ...wanted }).items;

describe.each(['text', 'markdown', 'scrape'] as const)('P8: as %s', (format) => {
  const read = (html: string) =>
    format === 'scrape'
      ? (scrape(html, { selector: 'body' })[0] as { text: string }).text
      : article(page(html), { format }).text.replace(/\s+/g, ' ');

  test.each([
    ['10<sup>6</sup> 101<sub>2</sub>', '10^6 101_2'],
    ['10<sup>-6</sup>', format === 'markdown' ? '10^\\-6' : '10^-6'],
    ['<span>$19</span><!-- --><sup><span>99</span></sup>', '$19^99'],
    ['<del>$20</del><ins>15</ins> <s>3</s>4', '~~$20~~15 ~~3~~4'],
    ['<dl><dt>Qty<dd>12<dd>34</dl>', 'Qty 12 34'],
    ['<select><option>1<option>2</select>', '1 2'],
    ['<button>40</button><button>42</button>', '40 42'],
    ['12<br>34<p>5</p><p>6</p>7', '12 34 5 6 7'],
    ['1<sup>st</sup> H<sub>2</sub>O m<sup>2</sup> 1<span>2</span><s></s>', '1st H2O m2 12'],
    ['<math><msup><mn>10</mn><mn>6</mn></msup></math>', '10^6'],
    ['<math><msubsup> <mi>x</mi> <mn>1</mn> <mn>2</mn> </msubsup></math>', 'x _1 ^2'],
    ['<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>', '1 1/2'],
    [
      '<math><mfrac><mrow><mn>1</mn><mo>±</mo><msqrt><mn>5</mn></msqrt></mrow><mn>2</mn></mfrac></math>',
      '(1±√(5))/2',
    ],
    ['<math><mroot><mn>8</mn><mn>3</mn></mroot></math>', 'root(8, 3)'],
    ['<math><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr></mtable></math>', '1 2'],
    ['<math><semantics><mn>12</mn><annotation>12</annotation></semantics></math>', '12 12'],
  ])('%s reads %s', (html, text) => {
    expect(read(html)).toBe(text);
  });
});

describe.each(['text', 'markdown'] as const)('P8: fetch_url as %s', (format) => {
  test.each(['main', 'article', 'div role=main'])('keeps an aside only inside <%s>', (tag) => {
    const html = `<aside>Advert</aside><${tag}><aside>Deletes all</aside><p>Run reset.`;
    expect(article(page(html), { format }).text).toBe('Deletes all\n\nRun reset.');
  });

  test.each([
    ['<ol reversed><li>a<li>b<li>c</ol>', '3. a 2. b 1. c'],
    ['<ol reversed start=10><li>a<li>b</ol>', '10. a 9. b'],
    ['<ol><li>a<li value=7>b<ol><li>x<li>y</ol><li>c</ol>', '1. a 7. b 1. x 2. y 8. c'],
  ])('numbers %s as the page does', (html, text) => {
    for (const selector of [undefined, 'body > ol'])
      expect(article(page(html), { format, selector }).text.replace(/\s+/g, ' ')).toBe(text);
  });

  test('keeps a caption', () => {
    const html = '<p>Sales</p><table><caption>In thousands</caption><tr><td>5</table>';
    expect(article(page(html), { format }).text).toMatch(/^Sales\s+In thousands\n[\s|]*5/);
  });
});

test.each([
  [
    '<tr><th>a<th>b<th>c<tr><td rowspan=2>EU<td>1<td>2<tr><td>3<td>4',
    '| a | b | c |',
    '| EU | 1 | 2 |\n|  | 3 | 4 |',
  ],
  ['<tr><th>a<th colspan=2>b<tr><td colspan=2>1<td>2', '| a | b |  |', '| 1 |  | 2 |'],
  ['<thead><tr><th rowspan=2>a<th>b<th>c<tbody><tr><td>1<td colspan=99>2', '| a | b | c |', '| 1 | 2 |'],
])('P8: in Markdown, values stay under their headings: %s', (rows, head, body) => {
  expect(article(page(`<table>${rows}</table>`), { format: 'markdown' }).text).toBe(
    `${head}\n| --- | --- | --- |\n${body}`,
  );
});

test('P8: a rowspan of 0 reaches the end of its group of rows', () => {
  const table = (span: number) =>
    `<table><tr><th>a<th>b<tbody><tr><td rowspan=${span}>EU<td>1<tr><td>2<tbody><tr><td>US<td>3</table>`;
  for (const format of ['text', 'markdown'] as const)
    expect(article(page(table(0)), { format })).toEqual(article(page(table(2)), { format }));
  expect(scrape(table(0), { extract: 'tables' })).toMatchObject([
    {
      rows: [
        ['EU', '1'],
        ['EU', '2'],
        ['US', '3'],
      ],
    },
  ]);
});

test('P8: scrape keeps numbers apart in a cell, and does not mark a field itself', () => {
  expect(scrape('<table><tr><td>12<br>34<td>10<sup>6</sup></table>', { extract: 'tables' })).toEqual([
    { headers: [], rows: [['12 34', '10^6']] },
  ]);
  const fields = { was: 'del', cents: 'sup' };
  expect(scrape('<p><del>$20</del>$19<sup>99</sup>', { selector: 'p', fields })).toEqual([
    { was: '$20', cents: '99' },
  ]);
});

test('scrape counts the rows and cells past its limits', () => {
  const html = `<table><tr><td colspan=99>a<td>b<td>c<td>d${'<tr><td>e'.repeat(1002)}</table>`;
  expect(scrape(html, { extract: 'tables' })).toMatchObject([{ rowsLeftOut: 3, cellsLeftOut: 2 }]);
});

test.each([
  ['27"', 'Dell 27" monitor'],
  ['c:\\users', 'C:\\Users'],
])('P8: the keyword %s is found', (keyword, text) => {
  expect(scrape('<li>Dell 27" monitor<li>C:\\Users<li>27', { selector: 'li', keyword })).toEqual([
    { text, url: null },
  ]);
});
