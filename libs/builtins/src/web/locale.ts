export interface SearchLocale {
  language?: string;
  /** DuckDuckGo's code, which has the region first. */
  kl: string;
}

const NO_REGION = 'wt-wt';
const DUCKDUCKGO_SPELLINGS = new Map(Object.entries({ gb: 'uk', ja: 'jp', ko: 'kr' }));

/** Reads DuckDuckGo's `us-en`, as WASP's agents write it, and language tags such as `en` and `en-US`. */
export function localeOf(lang = NO_REGION): SearchLocale {
  const kl = lang.toLowerCase();
  if (kl === NO_REGION) return { kl };
  const [first = '', second] = kl.split('-');
  const usualRegion = new Intl.Locale(first).maximize().region?.toLowerCase();
  const isTag = !second || /^[a-z]{2}-[A-Z]{2}$/.test(lang) || first === 'en' || second === usualRegion;
  if (!isTag) return { language: second, kl };
  const region = second ?? usualRegion;
  const parts = region && [region, first].map((code) => DUCKDUCKGO_SPELLINGS.get(code) ?? code);
  return { language: first, kl: parts ? parts.join('-') : NO_REGION };
}
