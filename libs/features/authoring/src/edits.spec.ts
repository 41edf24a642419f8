import { expect, test } from '@jest/globals';
import { loadSkill } from '#shared/formats';
import { applyEdit, withDependency } from './edits.js';

test.each([
  ['go.py', 'requirements.txt'],
  ['go.js', 'package.json'],
])("the first dependency of an Agent Skill's %s goes in %s", (script, list) => {
  const { skill, files } = loadSkill(
    new Map([
      ['SKILL.md', Buffer.from('# Go')],
      [script, Buffer.from('')],
    ]),
  );
  expect(String(withDependency(skill, files, 'tiny').get(list))).toContain('tiny');
});

async function patch(diff: string, path = 'skill.py') {
  const files = new Map([['skill.py', Buffer.from('a\nb\nc\n')]]);
  return String((await applyEdit({ files, edit: { diff, path } })).get('skill.py'));
}
const FIRST = '@@ -1 +1 @@\n-a\n+A\n';

test.each([`${FIRST}@@\n-c\n+C\n`, `${FIRST}\n-c\n+C\n`, `@@\n-c\n+C\n${FIRST}`, '@@ c @@\n-c\n+C\n'])(
  'P8: the diff %j is refused, and not applied in part',
  (diff) => expect(patch(diff)).rejects.toThrow('outside a hunk'),
);

test('text around a diff is ignored, and any spelling of a path names the same file', async () => {
  expect(await patch(`- Why\n---\n--- a/x\n+++ b/x\n${FIRST}\n@@ -3 +3 @@\n-c\n+C\n-- \n2.39\n`)).toBe(
    'A\nb\nC\n',
  );
  expect(await patch('@@ -0,0 +1 @@\n+top\n', './skill.py')).toBe('top\na\nb\nc\n');
});
