export interface SearchLocale {
  language?: string;
  region?: string;
  /** DuckDuckGo's code, which has the region first. */
  kl: string;
}

const NO_REGION = 'wt-wt';
const DUCKDUCKGO_SPELLINGS = new Map(Object.entries({ gb: 'uk', ja: 'jp', ko: 'kr' }));
const DUCKDUCKGO_LANGUAGES = new Map(Object.entries({ jp: 'ja', kr: 'ko' }));

/** Brave answers 422 to any other `search_lang`. */
const BRAVE_LANGUAGES = new Set(
  `ar bg bn ca cs da de el en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl pa pl
  pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant`.split(/\s+/),
);
const BRAVE_SPELLINGS = new Map(Object.entries({ ja: 'jp', no: 'nb', pt: 'pt-br', zh: 'zh-hans' }));

/** Undefined for a language that Brave does not have, so that the search goes ahead without one. */
export function toBraveLanguage({ language = '', region = '' }: SearchLocale): string | undefined {
  const variant = language === 'zh' && ['tw', 'hk', 'mo'].includes(region) ? 'hant' : region;
  const spellings = [`${language}-${variant}`, BRAVE_SPELLINGS.get(language) ?? language];
  return spellings.find((code) => BRAVE_LANGUAGES.has(code));
}

/** Reads DuckDuckGo's `us-en`, as WASP's agents write it, and language tags such as `en` and `en-US`. */
export function parseLocale(lang = NO_REGION): SearchLocale {
  const kl = lang.toLowerCase();
  if (kl === NO_REGION) return { kl };
  const [first = '', second] = kl.split('-');
  const usualRegion = new Intl.Locale(first).maximize().region?.toLowerCase();
  const isTag = !second || /^[a-z]{2}-[A-Z]{2}$/.test(lang) || first === 'en' || second === usualRegion;
  if (!isTag)
    return {
      language: DUCKDUCKGO_LANGUAGES.get(second) ?? second,
      region: first === 'uk' ? 'gb' : first,
      kl,
    };
  const region = second ?? usualRegion;
  const parts = region && [region, first].map((code) => DUCKDUCKGO_SPELLINGS.get(code) ?? code);
  return { language: first, region, kl: parts ? parts.join('-') : NO_REGION };
}
