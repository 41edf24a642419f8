import { expect, test } from '@jest/globals';
import { bodyIn, skillSource } from './wasp-source.js';

test('a body is indented without changing its strings, however often it is edited', () => {
  const outline = { name: 'n', description: 'd', params: [] };
  const source = skillSource(
    outline,
    `# it's """\nmark = '"""'\ntext = """a\\"""\nb\n         c"""\nreturn text`,
  );
  expect(bodyIn(source)).toBe(
    `        # it's """\n        mark = '"""'\n        text = """a\\"""\nb\n         c"""\n        return text\n`,
  );
  expect(skillSource(outline, bodyIn(source)!)).toBe(source);
});
