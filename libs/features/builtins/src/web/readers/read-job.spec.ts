import { expect, test } from '@jest/globals';
import { read } from './read-job.js';

function readTables(rows: string) {
  const page = {
    url: 'https://a.test/',
    status: 200,
    headers: {},
    bytes: Buffer.from(`<table>${rows}</table>`),
    truncated: false,
  };
  return read({ reader: 'records', page, options: { extract: 'tables', limit: 1 } });
}

test('a small page that is read as a huge result is refused', async () => {
  const rows = `<tr><td colspan=100 rowspan=100>${'a'.repeat(4000)}${'<tr>'.repeat(99)}`;
  await expect(readTables(rows)).rejects.toMatchObject({ code: 'too_large' });
});

test('cells past the last column are counted', async () => {
  expect(await readTables('<td>a'.repeat(100))).toMatchObject({ hasCutTable: false });
  expect(await readTables('<td colspan=999>a')).toMatchObject({ hasCutTable: false });
  expect(await readTables('<td>a'.repeat(103))).toMatchObject({
    hasCutTable: true,
    items: [expect.stringContaining('"cellsLeftOut":3}')],
  });
});
