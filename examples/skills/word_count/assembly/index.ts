import { answer, param } from './host';

const SPACE = 32;
const NEWLINE = 10;

/** Each endpoint of the manifest is an export of the same name. */
export function count(): void {
  const text = param('text');
  let words = 0;
  let lines = 0;
  for (let at = 0; at < text.length; at++) {
    const before = at == 0 ? NEWLINE : text.charCodeAt(at - 1);
    if (before == NEWLINE) lines++;
    if (before <= SPACE && text.charCodeAt(at) > SPACE) words++;
  }
  answer(`{"words": ${words}, "lines": ${lines}}`);
}
