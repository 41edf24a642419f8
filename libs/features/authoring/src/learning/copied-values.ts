import { isJsonObject } from '#shared/contracts';
import type { RecordedCall } from './patterns.js';

const MAX_CHECKED_FIELDS = 200;
/** A shorter text is inside other words by chance, so it counts only as a word of its own. */
const MIN_SUBSTRING_CHARS = 4;
/** Arguments that callers set to a round number by habit. */
const SIZE_NAME = /limit|^max|size$|page|offset|^top|timeout/i;
/** A number on its own or before a unit, as in `25ms`, and not a part of a time, a date, a version or an identifier. */
const NUMBER = /(?<![\w.]|\d[:-])\d+(?:\.\d+)?(?=[a-z]{0,4}(?!\w|[.:-]\d))/gi;
const THOUSANDS_COMMA = /(?<=\d),(?=\d{3}\b)/g;
const JSON_KEY = /"[^"\n]{1,200}":/g;

type Field = [name: string, text: string];

/** The strings and numbers in a value, each with the name of its field. */
function listFields(name: string, value: unknown): Field[] {
  if (Array.isArray(value)) return value.flatMap((item) => listFields(name, item));
  if (isJsonObject(value)) return Object.entries(value).flatMap(([key, item]) => listFields(key, item));
  return typeof value === 'string' || typeof value === 'number' ? [[name, String(value)]] : [];
}

const joinValues = (value: unknown): string =>
  listFields('', value)
    .map(([, text]) => text.replace(JSON_KEY, ' '))
    .join('\n')
    .toLowerCase();

const findNumbers = (text: string): number[] =>
  (`${text}\n${text.replace(THOUSANDS_COMMA, '')}`.match(NUMBER) ?? []).map(Number);

/** With a space around each word, so that one text includes another only at the ends of words. */
const toWords = (text: string): string => ` ${text.match(/[\p{L}\p{N}_]+/gu)?.join(' ') ?? ''} `;

const isOrdinary = (name: string, number: number): boolean =>
  number === 0 || number === 1 || (SIZE_NAME.test(name) && (number < 10 || number % 5 === 0));

/** Whether a number in an argument, or the whole of one of its texts, was in a result, in any letter case, before the caller had sent it. */
export function copiesResult(name: string, value: unknown, earlier: RecordedCall[]): boolean {
  const fields = listFields(name, value).slice(0, MAX_CHECKED_FIELDS);
  const numbers = new Set(
    fields.flatMap(([field, text]) => findNumbers(text).filter((number) => !isOrdinary(field, number))),
  );
  let phrases = fields
    .map(([, text]) => toWords(text.toLowerCase()))
    .filter((words) => /\p{L}/u.test(words) && words.trim().length > 1);
  let texts = fields
    .filter(([field, text]) => !isOrdinary(field, Number(text)))
    .map(([, text]) => text.trim().toLowerCase())
    .filter((text) => text.length >= MIN_SUBSTRING_CHARS);
  if (numbers.size + phrases.length + texts.length === 0) return false;
  for (const { args, data, output } of earlier) {
    const [sent, result] = [joinValues(args), joinValues([data, output])];
    const [sentWords, resultWords] = [toWords(sent), toWords(result)];
    for (const number of findNumbers(sent)) numbers.delete(number);
    phrases = phrases.filter((words) => !sentWords.includes(words));
    texts = texts.filter((text) => !sent.includes(text));
    if (texts.some((text) => result.includes(text))) return true;
    if (findNumbers(result).some((number) => numbers.has(number))) return true;
    if (phrases.some((words) => resultWords.includes(words))) return true;
  }
  return false;
}
