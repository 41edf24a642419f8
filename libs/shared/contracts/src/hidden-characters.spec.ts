import { expect, test } from '@jest/globals';
import { revealHidden } from './hidden-characters.js';

test.each(['202E', '200B', '3164', '115F', '034F', 'FE0F', '2800', '000D', '2028', 'E0041'])(
  'spells out U+%s',
  (code) => expect(revealHidden(`a${String.fromCodePoint(parseInt(code, 16))}b`)).toBe(`a⟨U+${code}⟩b`),
);

test('leaves ordinary text alone', () => {
  const text = 'naïve\tשלום 한글\n❤️ 👍🏽';
  expect(revealHidden(text)).toBe(text);
});
