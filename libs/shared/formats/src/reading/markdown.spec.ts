import { expect, test } from '@jest/globals';
import { loadSkill } from '../load.js';
import { readSkillPage, splitSkillPage } from './markdown.js';

const read = (text: string) => readSkillPage({ path: 'SKILL.md', content: Buffer.from(text) });
const METADATA = 'metadata:\n  openclaw:\n    requires:\n      env: [API_KEY]';
const metadata = { openclaw: { requires: { env: ['API_KEY'] } } };

test.each([
  [' Use when: the user asks', 'Use when: the user asks'],
  [' Reads PDFs.\n  Use when: asked', 'Reads PDFs. Use when: asked'],
  ['\n  Use when: asked', 'Use when: asked'],
  [' Reads PDFs\nand fills their forms', 'Reads PDFs and fills their forms'],
  [' Reads PDFs, see\nhttps://pdf.test/a', 'Reads PDFs, see https://pdf.test/a'],
  [' >\n  Use when: asked\n  twice', 'Use when: asked twice\n'],
  [' |\n  One\n  ---\n  Two', 'One\n---\nTwo\n'],
  [' >\nNot indented', 'Not indented\n'],
  [' "Fast" mode', '"Fast" mode'],
  [' "Say "hi" first"', 'Say "hi" first'],
  [" 'It's quick'", "It's quick"],
  [' "Reads C:\\Users"', 'Reads C:\\Users'],
  [' [Beta]', '[Beta]'],
  [' [Beta] Reads PDFs', '[Beta] Reads PDFs'],
  [' **Bold** start', '**Bold** start'],
  [' `pdf` helper', '`pdf` helper'],
  [' @mentions people', '@mentions people'],
  [' Posts to #general', 'Posts to #general'],
  [' Reads PDFs # a comment', 'Reads PDFs'],
  ['No space', 'No space'],
])('description:%j is %j, and the other fields are whole', (written, description) => {
  const { fields, body } = read(`---\nname: pdf\ndescription:${written}\n${METADATA}\n---\nText`);
  expect([fields, body]).toEqual([{ name: 'pdf', description, metadata }, 'Text']);
});

test.each([
  ['tabs', `---\nname: pdf\n${METADATA.replaceAll('  ', '\t')}\n---\nText`],
  ['indented fields', `---\n  name: pdf\n  ${METADATA.replaceAll('\n', '\n  ')}\n---\nText`],
  ['no-break spaces', `---\nname:\u00a0pdf\n${METADATA.replaceAll(' ', '\u00a0')}\n---\nText`],
  ['longer fences', `----\nname: pdf\n${METADATA}\n-----\nText`],
  ["YAML's own end marker", `---\nname: pdf\n${METADATA}\n...\nText`],
  ['no closing fence', `---\nname: pdf\n${METADATA}\n\nText`],
  [
    'JSON over lines',
    `---\nName : pdf\nmetadata: {\n"openclaw": {"requires": {"env": ["API_KEY",]}},\n}\n---\nText`,
  ],
])('frontmatter with %s is read', (_, text) => {
  expect(read(text)).toMatchObject({ fields: { name: 'pdf', metadata }, body: 'Text' });
});

test('a version keeps its zeros', () => {
  expect(read('---\nversion: 1.10\n---').fields.version).toBe('1.10');
});

test('a name in another script gives a usable one', () => {
  const files = new Map([['SKILL.md', Buffer.from('---\nname: Погода\n---\nText')]]);
  expect(loadSkill(files).skill.name).toBe('pogoda');
});

test('the body is split off with the frontmatter unparsed', () => {
  const content = Buffer.from('---\r\na: [\r\n---\r\nText\r\n');
  expect(splitSkillPage({ path: 'SKILL.md', content })).toMatchObject({
    frontmatter: ['', 'a: ['],
    body: 'Text',
  });
});
