import { expect, test } from '@jest/globals';
import { loadSkill } from '#shared/formats';
import { withDependency } from './edits.js';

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
