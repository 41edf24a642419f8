import { Problem } from '#shared/contracts';

const NOT_IN_HEADER = /[^\t\x20-\x7e\x80-\xff]/;
const HEADER_SPACE = /[\t\n\r ]/;

/** The first character that a header cannot hold. White space around the value is dropped, so it does not count. */
export function findInvalidHeaderCharacter(value: string): string | undefined {
  let [start, end] = [0, value.length];
  while (HEADER_SPACE.test(value.charAt(start))) start += 1;
  while (HEADER_SPACE.test(value.charAt(end - 1))) end -= 1;
  return NOT_IN_HEADER.exec(value.slice(start, end))?.[0];
}

/** Gives back a header's value that holds this secret. Node's own refusal would quote it, or a character of it. */
export function checkSecretHeader(secretName: string, value: string): string {
  const character = findInvalidHeaderCharacter(value);
  if (!character) return value;
  const cause = /[\n\r]/.test(character)
    ? 'a line break'
    : character > '\xff'
      ? 'a character outside Latin-1'
      : 'a control character';
  throw new Problem(
    'bad_request',
    `The secret ${secretName} cannot be sent in a header, since it holds ${cause}.`,
  );
}
