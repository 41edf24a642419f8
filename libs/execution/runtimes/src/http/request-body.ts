import {
  type TextCounter,
  isJsonObject,
  asObject,
  Problem,
  type FileReference,
  type FormField,
  type HttpLayout,
  type JsonObject,
} from '#shared/contracts';
import { isFileReference, parseFileArgument, type FileArgument } from '../files/file-argument.js';
import { exactJson } from './exact-integers.js';
import { toPairs, toText } from './styles.js';

/** `fileTypes` are the types that the API takes. */
export interface FileBody {
  file: FileArgument;
  fileTypes?: string[];
}
export type Part = { name: string } & (FileBody | { text: string; contentType?: string });
export type RequestBody = string | FileBody | Part[];

interface TypedBody {
  body?: RequestBody;
  contentType?: string;
}

const OTHER_CHARSET = /charset=(?!"?utf-?8)[^;]*/i;

function formPairs(field: FormField, value: unknown): [name: string, text: string][] {
  return toPairs({ ...field, style: field.style ?? (isJsonObject(value) ? 'json' : 'form') }, value);
}

const isFilePart = ({ isFile, takesFile }: FormField, value: unknown): boolean =>
  isFile === true || (takesFile === true && isFileReference(value));

function formParts(field: FormField, value: unknown): Part[] {
  const { name, style, fileTypes } = field;
  const items: unknown[] = [value].flat();
  if (!items.some((item) => isFilePart(field, item))) {
    // Some servers read a part as an object only if it is labelled as JSON.
    const isJson = style === 'json' || (style === undefined && items.some(isJsonObject));
    const contentType = field.contentType ?? (isJson ? 'application/json' : undefined);
    return formPairs(field, value).map(([name, text]) => ({ name, text, contentType }));
  }
  return items
    .filter((item) => item !== null)
    .map((item) => {
      if (!isFilePart(field, item)) return { name, text: toText(item) };
      const given = isJsonObject(item) ? (item as FileReference) : toText(item);
      return { name, file: parseFileArgument(name, given), fileTypes };
    });
}

/** Text is sent as UTF-8, so a server must not be told to read it in another character set. */
function relabelCharset(contentType: string, text: string): string {
  const isEscaped = /form-urlencoded/i.test(contentType) && /%[89a-f]/i.test(text);
  const isAscii = !isEscaped && Buffer.byteLength(text) === text.length;
  return isAscii ? contentType : contentType.replace(OTHER_CHARSET, 'charset=utf-8');
}

/** The body that a layout makes of the arguments. Files and multipart get their type when they are encoded. */
export function buildBody(layout: HttpLayout, args: JsonObject, count: TextCounter): TypedBody {
  const { body, contentType } = serializeBody(layout, args, count);
  return {
    body,
    contentType: contentType && typeof body === 'string' ? relabelCharset(contentType, body) : contentType,
  };
}

function serializeBody(
  { body: layout, parameters }: HttpLayout,
  args: JsonObject,
  count: TextCounter,
): TypedBody {
  if (!layout) return {};
  const { contentType, listContentType, argument, isRequired, fileTypes } = layout;
  const given = parameters.filter((field) => field.in === 'body' && Object.hasOwn(args, field.argument));
  const value = argument
    ? args[argument]
    : Object.fromEntries(given.map((field) => [field.name, args[field.argument]]));
  if (value === undefined || (!argument && given.length === 0 && !isRequired)) return {};
  if (fileTypes) {
    if (!isJsonObject(value)) return { contentType, body: toText(value) };
    return { body: { file: parseFileArgument(argument ?? 'body', value), fileTypes } };
  }

  // A name may appear in several choices of a form. The choice that takes a file comes last, and wins.
  const fields = new Map(
    (layout.fields ?? given)
      .toSorted((a, b) => Number(a.isFile ?? a.takesFile ?? false) - Number(b.isFile ?? b.takesFile ?? false))
      .map((field) => [field.name, field]),
  );
  const entries = Object.entries(asObject(value)).map(([name, item]) => ({
    field: fields.get(name) ?? { name },
    item,
  }));
  const hasFile = entries.some(({ field, item }) => field.takesFile && [item].flat().some(isFileReference));
  const isUrlEncoded = /form-urlencoded/i.test(contentType);
  if (isUrlEncoded && typeof value === 'string') return { contentType, body: toText(value) };
  const isMultipart = hasFile || /form-data/i.test(contentType);
  if ((isMultipart || isUrlEncoded) && !isJsonObject(value) && value !== null && value !== '')
    throw new Problem(
      'invalid_arguments',
      `${argument ?? 'body'}: is sent as a form, so it must be an object of fields.`,
    );
  if (isMultipart) return { body: entries.flatMap(({ field, item }) => formParts(field, item)) };
  if (isUrlEncoded) {
    const pairs = entries.flatMap(({ field, item }) => formPairs(field, item));
    for (const [name] of pairs) count(name);
    return { contentType, body: new URLSearchParams(pairs).toString() };
  }
  if (!/[/+]json\b/i.test(contentType)) return { contentType, body: toText(value) };
  return { contentType: (Array.isArray(value) && listContentType) || contentType, body: exactJson(value) };
}
