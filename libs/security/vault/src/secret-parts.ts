import { isUtf8 } from 'node:buffer';
import { unescape } from 'node:querystring';
import { isTooShortForCredential, splitScheme } from '#shared/contracts';

const USER_AND_PASSWORD = /^([^:"\n]{0,2000}):(?!\/\/)(.{0,2000})$/;
const BASE64 = /^[A-Za-z\d+/]{2,4000}={0,2}$/;
const FITS_IN_URL = /^\S{1,2000}$/;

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

/** What a host may echo in place of a value: a token without its scheme, a password, or any of these decoded. */
export function findSecretParts(value: string): string[] {
  const { token } = splitScheme(value);
  const written = [token, findPassword(value)];
  const parts = new Set([...written, ...written.flatMap(decodeFromUrl), ...decodeBasic(token)]);
  return [...parts].filter((part) => part && part !== value);
}
