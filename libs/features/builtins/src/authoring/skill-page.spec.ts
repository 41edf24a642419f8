import { expect, test } from '@jest/globals';
import { writeSkillPage } from './skill-page.js';

test('an edited page keeps its other fields, and its text unless that is given', () => {
  const base = {
    path: 'SKILL.md',
    content: Buffer.from('---\nname: a\ndescription: Old\nlicense: MIT\n---\nText'),
  };
  const outline = { name: 'a', description: 'New', params: [] };
  const head = '---\nname: a\ndescription: New\nlicense: MIT\n---\n\n';
  expect(writeSkillPage({ outline, base })).toBe(`${head}Text\n`);
  expect(writeSkillPage({ outline, base, instructions: 'Other' })).toBe(`${head}Other\n`);
});
