import anyAscii from 'any-ascii';
import { asText } from '../reading/documents.js';

const MAX_SKILL_NAME = 40;

/** The ASCII words of a text. Tools' names follow from this, so it must not change. */
export const slugify = (text: string, length: number): string =>
  (text.match(/[a-z\d]+/gi) ?? []).join('_').slice(0, length);

/** The first loader kept only a title's ASCII letters and digits. Registries still list such names. */
export const formerNameFromTitle = (title: string): string => slugify(title, MAX_SKILL_NAME).toLowerCase();

/** A skill's name from a title in any script. Symbols such as ™ count only when there is nothing else. */
export function nameFromTitle(title: unknown): string {
  const text = asText(title).slice(0, 1000);
  const words = text.replace(/[\p{L}\p{M}]+/gu, (word) => anyAscii(word).replace(/['`]/g, ''));
  return (slugify(words, MAX_SKILL_NAME) || slugify(anyAscii(text), MAX_SKILL_NAME)).toLowerCase();
}
