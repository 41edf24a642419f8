import type { SearchObject } from 'imapflow';
import { Problem } from '#shared/contracts';

const MAX_TERMS = 10;
const DAY_MS = 86_400_000;
const DAYS_BY_UNIT: Record<string, number> = { d: 1, m: 30, y: 365 };

const TEXT_FIELDS = ['from', 'to', 'cc', 'bcc', 'subject'];
const OTHER_FIELDS = ['is', 'after', 'before', 'newer_than', 'older_than'];
/** Gmail's other operators. Searched for as text, they would find nothing. */
const REFUSED_FIELDS =
  'has in label category filename list size larger smaller older newer deliveredto rfc822msgid';
const FIELDS = [...TEXT_FIELDS, ...OTHER_FIELDS, ...REFUSED_FIELDS.split(' ')].join('|');
const TERM = new RegExp(String.raw`(-(?=[^\s-]))?(?:(${FIELDS}):)?(?:"([^"]+)"|(\S+))`, 'giu');
const BRACKETED_FIELD = new RegExp(`^-?(?:[({]+(?:${FIELDS}):|(?:${FIELDS}):[({])`, 'i');
const OPERATOR = /^(OR|AND)$/;
const NOTES: [RegExp, string][] = [
  [OPERATOR, '[OR and AND are searched for as words: every term must match.]\n'],
  [/^-?[({]/, '[Brackets are searched for as text: they do not group terms.]\n'],
];

const splitTerms = (query: string): RegExpExecArray[] => [...query.replace(/\p{Cc}/gu, ' ').matchAll(TERM)];

function refuse(message: string): never {
  throw new Problem('invalid_arguments', `query: ${message}`);
}

function parseDate(field: string, text: string): Date {
  const [, year, month = '', day = ''] = /^(\d{4})[/-](\d\d?)[/-](\d\d?)$/.exec(text) ?? [];
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  return date.getUTCMonth() === Number(month) - 1
    ? date
    : refuse(`${field}: takes a date such as 2026/01/31.`);
}

function parseAge(field: string, text: string): Date {
  const [, count, unit = ''] = /^(\d{1,3})([dmy])$/.exec(text.toLowerCase()) ?? [];
  const days = DAYS_BY_UNIT[unit] ?? refuse(`${field}: takes an age such as 7d, 2m or 1y.`);
  return new Date(Date.now() - Number(count) * days * DAY_MS);
}

function toCriteria(field: string, value: string): SearchObject {
  if (field === 'text' || TEXT_FIELDS.includes(field)) return { [field]: value };
  switch (field) {
    case 'is':
      if (!/^(un)?read$/i.test(value)) refuse('is: takes read or unread.');
      return { seen: value.toLowerCase() === 'read' };
    case 'after':
      return { since: parseDate(field, value) };
    case 'before':
      return { before: parseDate(field, value) };
    case 'newer_than':
      return { since: parseAge(field, value) };
    case 'older_than':
      return { before: parseAge(field, value) };
    default:
      return refuse(`${field}: is not supported. To search for it as text, put the term in quotes.`);
  }
}

/** `from:ann subject:"the plan" is:unread -budget`: every term must match. */
export function parseQuery(query: string): SearchObject[] {
  const terms = splitTerms(query);
  if (terms.length > MAX_TERMS) refuse(`may have ${MAX_TERMS} terms at most.`);
  return terms.map(([term, minus, field = 'text', phrase, word = ''], index) => {
    // Elsewhere these may be plain words, as in `Portland OR`.
    const joinsFields = OPERATOR.test(term) && [index - 1, index + 1].every((at) => terms[at]?.[2]);
    if (joinsFields || BRACKETED_FIELD.test(term))
      refuse('OR, AND and brackets are not supported: every term must match. Put text in quotes.');
    const criteria = toCriteria(field.toLowerCase(), phrase ?? word);
    return minus ? { not: criteria } : criteria;
  });
}

/** Lines for the output, if what may have been meant as an operator was searched for. */
export function noteOperators(query: string): string {
  const terms = splitTerms(query);
  return NOTES.map(([pattern, note]) => (terms.some(([term]) => pattern.test(term)) ? note : '')).join('');
}
