import { expect, test } from '@jest/globals';
import { extractSkillBody, skillSource } from './wasp-source.js';

test('a body is indented without changing its strings, however often it is edited', () => {
  const outline = { name: 'n', description: 'd', params: [] };
  const source = skillSource(
    outline,
    `# it's """\nmark = '"""'\ntext = """a\\"""\nb\n         c"""\nreturn text`,
  );
  expect(extractSkillBody(source)).toBe(
    `        # it's """\n        mark = '"""'\n        text = """a\\"""\nb\n         c"""\n        return text\n`,
  );
  expect(skillSource(outline, extractSkillBody(source)!)).toBe(source);
});

test('P5: code over the size of a file is refused before it is split', () => {
  const outline = { name: 'n', description: 'd', params: [] };
  expect(() => skillSource(outline, `${'\n'.repeat(1_000_000)}pass`)).toThrow('over the limit');
});
