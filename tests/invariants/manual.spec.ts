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

const PAGES = ['README.md', ...globSync('docs/**/*.md')];

const readProse = (page: string) => read(page).replace(/^```.*?^```$/gms, '');

const listLinks = (page: string) =>
  [...readProse(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

/** The anchors that GitHub gives a page's headings. */
const listAnchors = (page: string) =>
  [...readProse(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test("the manual's links lead to files and headings that exist", () => {
  const links = PAGES.flatMap(listLinks);
  expect(links.some(({ anchor }) => anchor)).toBe(true);
  expect(
    links.filter(
      ({ target, anchor }) => !existsSync(target) || (anchor && !listAnchors(target).includes(anchor)),
    ),
  ).toEqual([]);
});

test("the manual's contents list every page", () => {
  const listed = ['docs/README.md', ...listLinks('docs/README.md').map(({ target }) => target)];
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual([]);
});
