import type { Detector } from '#shared/contracts';

export type Span = [start: number, end: number];

// Every repetition here is bounded, so each search is linear in its text.

/** Starts at the `@`, since most text has none, and looks back from there. */
const EMAIL =
  /(?:@|%40)(?<=([\p{L}\p{N}_][\p{L}\p{N}._%+'-]{0,63})(?:@|%40))(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,63}/gu;

/** Not inside a longer number or a fraction. An escape in a URL or in JSON may end in a digit. */
const NUMBER_START = String.raw`(?:(?<!\d|\d\.)|(?<=%[\dA-F]{2}|\\u[\dA-Fa-f]{4}))`;
const CARD_GAP = String.raw`([ .+\u00a0-]|%20)`;

const compileNumbers = (...forms: string[]): RegExp[] =>
  forms.map((form) => new RegExp(String.raw`${NUMBER_START}${form}(?!\d)`, 'g'));

const CARDS = compileNumbers(
  String.raw`[2-6]\d{12,18}`,
  String.raw`[2-6]\d{3}${CARD_GAP}\d{4}\1\d{4}\1\d{1,4}`,
  String.raw`[2-6]\d{3}${CARD_GAP}\d{4}\1\d{4}\1\d{4}\1\d{1,3}`,
  String.raw`3\d{3}${CARD_GAP}\d{6}\1\d{4,5}`,
);
const PHONES = compileNumbers(
  String.raw`(?:\+|%2B)[1-9](?:[ .()-]{0,2}\d){7,14}`,
  String.raw`(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}`,
);
const SSNS = compileNumbers(String.raw`\d{3}([ -])\d{2}\1\d{4}`);

function passesLuhn(written: string): boolean {
  const digits = written.replace(/%20|\D/g, '');
  let sum = 0;
  for (let place = 0; place < digits.length; place += 1) {
    const value = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

/** Matches may overlap: in `2024 4111 1111 1111 1111` the first is no card, and the second is. */
function* findNumbers(text: string, forms: RegExp[], isValid?: (found: string) => boolean): Generator<Span> {
  for (const form of forms) {
    form.lastIndex = 0;
    for (let match = form.exec(text); match; match = form.exec(text)) {
      form.lastIndex = match.index + 1;
      if (!isValid || isValid(match[0])) yield [match.index, match.index + match[0].length];
    }
  }
}

function* findEmails(text: string): Generator<Span> {
  for (const { index, 0: rest, 1: name = '' } of text.matchAll(EMAIL))
    yield [index - name.length, index + rest.length];
}

export const DETECT: Record<Detector, (text: string) => Iterable<Span>> = {
  email: findEmails,
  card: (text) => findNumbers(text, CARDS, passesLuhn),
  phone: (text) => findNumbers(text, PHONES),
  ssn: (text) => findNumbers(text, SSNS),
};
