import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';

const read = (path: string) => readFileSync(path, 'utf8');

test('every promise names tests, and they exist', () => {
  const promises = read('docs/reference/promises.md').split('\n## ').slice(1);
  const citations = promises.map((text) => [...text.matchAll(/^- `(.+)`: (.+)$/gm)]);
  expect(citations.map(({ length }) => length > 0)).toEqual(Array(10).fill(true));
  expect(
    citations
      .flat()
      .filter(([, file, title]) => !read(file!).includes(title!))
      .map(([line]) => line),
  ).toEqual([]);
});

test("the manual's links lead somewhere, and the README lists every page", () => {
  const pages = globSync('docs/**/*.md');
  const links = ['README.md', ...pages].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]+)/g)].map(([, target]) => join(dirname(page), target!)),
  );
  expect(links.filter((target) => !existsSync(target))).toEqual([]);
  expect(pages.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});
