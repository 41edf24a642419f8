import { isTooShortForCredential, KIB } from '#shared/contracts';

/** No header, URL or page echoes a longer value, so the rarer spellings would only cost time. */
const MAX_TOKEN_CHARS = 8 * KIB;

/** Latin-1 maps bytes to characters one to one, so text replacement leaves all other bytes as they were. */
export const asLatin1 = (content: string | Uint8Array): string => Buffer.from(content).toString('latin1');

/** Leaves `:` and `/`, which tokens that belong in a path rely on. */
export const encodeForPath = (value: string): string => encodeURI(value).replace(/[?#]/g, encodeURIComponent);

const escapeJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** As a URL parser writes a value that was put in a path or a query unencoded. A path may lose its `..` parts. */
function parsedUrlSpellings(value: string): string[] {
  return ['http://h/', 'http://h/?']
    .map((start) => new URL(start + value.replaceAll('#', '%23')).href.slice(start.length))
    .filter(({ length }) => length >= value.length);
}

function urlSpellings(value: string): string[] {
  const encoded = encodeURIComponent(value);
  return [
    encoded,
    encoded.replaceAll("'", '%27'),
    encoded.replaceAll('%2F', '/'),
    encoded.replace(/%\w\w/g, (escape) => escape.toLowerCase()),
    // In a URL that is itself a parameter, as on the way to a sign-in page.
    encodeURIComponent(encoded),
    encodeForPath(value),
    ...parsedUrlSpellings(value),
    new URLSearchParams({ v: value }).toString().slice(2),
  ];
}

/** As JavaScript, Python, PHP, Go and .NET write a string, and as JSON inside JSON. */
function jsonSpellings(value: string): string[] {
  const escaped = escapeJson(value);
  const ascii = escaped.replace(/[\u0080-\uffff]/g, escapeUnit);
  return [
    escaped,
    ascii,
    escaped.replaceAll('/', '\\/'),
    ascii.replaceAll('/', '\\/'),
    escaped.replace(/[<>&]/g, escapeUnit),
    escaped.replace(/[<>&'+`\u0080-\uffff]/g, (unit) => `\\u${escapeUnit(unit).slice(2).toUpperCase()}`),
    escapeJson(escaped),
  ];
}

/** Outside JavaScript, encoders also escape `!'()*`. Some keep `/`, write a space as `+`, or escape `~`. */
function strictUrlSpellings(value: string): string[] {
  const encoded = encodeURIComponent(value).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const inForm = encoded.replaceAll('%20', '+');
  return [encoded, encoded.replaceAll('%2F', '/'), inForm, inForm.replaceAll('~', '%7E')];
}

const gsonSpelling = (value: string): string => escapeJson(value).replace(/[<>&'=]/g, escapeUnit);

/** The signs that HTML templates escape beside `&<>`, and how. */
const MARKUP_ESCAPES: Record<string, string>[] = [
  {},
  ...["'", '&#39;', '&#039;', '&#x27;', '&apos;'].map((quote) => ({ '"': '&quot;', "'": quote })),
  // Jinja, Go, ASP.NET, Handlebars and Mustache.
  { '"': '&#34;', "'": '&#39;' },
  { '"': '&#34;', "'": '&#39;', '+': '&#43;' },
  { '"': '&quot;', "'": '&#x27;', '+': '&#x2B;' },
  { '"': '&quot;', "'": '&#x27;', '`': '&#x60;', '=': '&#x3D;' },
  { '"': '&quot;', "'": '&#39;', '`': '&#x60;', '=': '&#x3D;', '/': '&#x2F;' },
];

function markupSpellings(value: string): string[] {
  const text = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return MARKUP_ESCAPES.map((escapes) => text.replace(/["'`+=/]/g, (sign) => escapes[sign] ?? sign));
}

const toBase64 = (value: string): string =>
  Buffer.from(value)
    .toString('base64')
    .replace(/(?<!=)=+$/, '');

/** Inside longer base64, as in Basic credentials: the characters that depend on the value alone, at each offset. */
function embeddedBase64(value: string): string[] {
  const bits = Buffer.byteLength(value) * 8;
  return [0, 8, 16].map((offset) =>
    toBase64(' '.repeat(offset / 8) + value).slice(Math.ceil(offset / 6), Math.floor((offset + bits) / 6)),
  );
}

/** Forms that would match ordinary text by chance if the value were short. */
function listLongValueSpellings(value: string): string[] {
  return [
    // Header names, host names and media types change case.
    value.toLowerCase(),
    value.toUpperCase(),
    // Without its last byte, UTF-16 of ASCII text matches in either byte order.
    asLatin1(Buffer.from(value, 'utf16le').subarray(0, -1)),
    // Read in the wrong character set. Decoders take the label ISO-8859-1 to mean Windows-1252.
    new TextDecoder('windows-1252').decode(Buffer.from(value)),
    ...(/[\u0100-\uffff]/.test(value) ? [] : [Buffer.from(value, 'latin1').toString()]).filter(
      (text) => !isTooShortForCredential(text.replaceAll('\ufffd', '')),
    ),
    ...embeddedBase64(value).flatMap((text) => [
      text,
      encodeURIComponent(text),
      text.replaceAll('+', '-').replaceAll('/', '_'),
    ]),
  ];
}

/**
 * The spellings in which a server is likely to echo a value, both as text and as UTF-8 bytes read as Latin-1.
 * They leave out white space around the value, which headers and many servers drop.
 */
export function encodedForms(given: string): string[] {
  const value = given.toWellFormed().trim() || given;
  const isToken = value.length <= MAX_TOKEN_CHARS;
  const lines = value.split(/\r?\n/);
  const texts = new Set(isToken ? [value, lines.join('\n'), lines.join('\r\n')] : [value]);
  const spellings = [
    ...[...texts].flatMap((text) => [text, asLatin1(text), ...urlSpellings(text), ...jsonSpellings(text)]),
    toBase64(given),
    toBase64(value),
    ...(isToken ? [...markupSpellings(value), ...strictUrlSpellings(value), gsonSpelling(value)] : []),
    ...(isToken && !isTooShortForCredential(value) ? listLongValueSpellings(value) : []),
  ];
  // Structured data and log messages are written out as JSON before they are masked. They hold no UTF-16 bytes.
  const inJson = isToken ? spellings.filter((spelling) => !spelling.includes('\0')) : jsonSpellings(value);
  const all = new Set([...spellings, ...inJson.map(escapeJson)]);
  return [...new Set([...all].flatMap((spelling) => [spelling, asLatin1(spelling)]))];
}
