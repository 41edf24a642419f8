import { expect, test } from '@jest/globals';
import { localeOf } from './locale.js';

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
  expect(localeOf(lang)).toEqual({ language, kl });
});
