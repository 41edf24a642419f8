import { expect, test } from '@jest/globals';
import { parseLocale, toBraveLanguage } from './locale.js';

test.each([
  ['us-en', 'en', 'us-en'],
  ['ar-es', 'es', 'ar-es'],
  ['es-es', 'es', 'es-es'],
  ['en-US', 'en', 'us-en'],
  ['en-gb', 'en', 'uk-en'],
  ['fr-CA', 'fr', 'ca-fr'],
  ['pt-br', 'pt', 'br-pt'],
  ['ja', 'ja', 'jp-jp'],
  [undefined, undefined, 'wt-wt'],
])('%s is the language %s, and %s for DuckDuckGo', (lang, language, kl) => {
  const locale = parseLocale(lang);
  expect([locale.language, locale.kl]).toEqual([language, kl]);
});

test.each([
  ['ja', 'jp'],
  ['jp-jp', 'jp'],
  ['kr-kr', 'ko'],
  ['zh', 'zh-hans'],
  ['zh-TW', 'zh-hant'],
  ['pt', 'pt-br'],
  ['pt-PT', 'pt-pt'],
  ['uk-en', 'en-gb'],
  ['en-US', 'en'],
  ['sw', undefined],
  [undefined, undefined],
])('%s is %s for Brave', (lang, code) => {
  expect(toBraveLanguage(parseLocale(lang))).toBe(code);
});
