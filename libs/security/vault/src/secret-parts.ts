import { isUtf8 } from 'node:buffer';
import { unescape } from 'node:querystring';
import { isCredentialName, isTooShortForCredential, splitScheme } from '#shared/contracts';

const USER_AND_PASSWORD = /^([^:"\n]{0,2000}):(?!\/\/)(.{0,2000})$/;
const BASE64 = /^[A-Za-z\d+/]{2,4000}={0,2}$/;
const FITS_IN_URL = /^\S{1,2000}$/;
const MAX_JSON_FIELDS = 20;

/** The password of `user:password`, or the user if that is the key. */
function findPassword(text: string): string {
  const [, user = '', password = ''] = USER_AND_PASSWORD.exec(text) ?? [];
  return isTooShortForCredential(password) || password === 'x-oauth-basic' ? user : password;
}

/** The `user:password` that a token holds as base64, and its password. */
function decodeBasic(token: string): string[] {
  const bytes = Buffer.from(BASE64.test(token) ? token : '', 'base64');
  const text = isUtf8(bytes) ? bytes.toString() : '';
  return USER_AND_PASSWORD.test(text) ? [text, findPassword(text)] : [];
}

/** As a host reads the text in a path, and in a query, where `+` is a space. */
const decodeFromUrl = (text: string): string[] =>
  FITS_IN_URL.test(text) ? [unescape(text), unescape(text.replaceAll('+', ' '))] : [];

/** A URL parser drops tabs and line breaks, so a wrapped token still works in an address. */
function joinLines(token: string): string[] {
  const joined = token.replace(/\p{Cc}/gu, '');
  return FITS_IN_URL.test(joined) ? [joined] : [];
}

/** Under a name such as `auth` or `partition_key`, a plain word or a file's path is a setting. */
function isCredentialField(name: string, value: string): boolean {
  if (!isCredentialName(name) || isTooShortForCredential(value)) return false;
  return /pass|secret|token|api/i.test(name) || !/^([a-z_]+|\/[\w/-]+\.\w+)$/.test(value);
}

/** A value that is JSON falls into its fields when a reply that echoes it is parsed. */
function findCredentialFields(text: string): string[] {
  if (!/^[[{]/.test(text)) return [];
  const fields: string[] = [];
  try {
    JSON.parse(text, (name, field: unknown) => {
      if (typeof field === 'string' && isCredentialField(name, field)) fields.push(field);
      return field;
    });
  } catch {
    return [];
  }
  return fields.slice(0, MAX_JSON_FIELDS);
}

/** What a host may echo in place of a value: a token without its scheme or line breaks, a password, any of these decoded, or a field. */
export function findSecretParts(value: string): string[] {
  const { token } = splitScheme(value);
  const written = [token, ...joinLines(token), findPassword(value)];
  const parts = new Set([
    ...written,
    ...written.flatMap(decodeFromUrl),
    ...decodeBasic(token),
    ...findCredentialFields(value),
  ]);
  return [...parts].filter((part) => part && part !== value);
}
