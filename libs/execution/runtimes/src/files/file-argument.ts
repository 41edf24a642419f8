import { FILE_SOURCES, isJsonObject, Problem, type FileReference } from '#shared/contracts';

/** A well-formed file argument. Access is checked when the file is opened. */
export type FileArgument = {
  /** The argument's name, used as the name of an unnamed file. */
  field: string;
  filename?: string;
  contentType?: string;
} & (
  { source: 'bytes'; bytes: Buffer } | { source: 'path'; path: string } | { source: 'artifact'; id: string }
);

const DATA_URL = /^data:([^,;]{0,200})(?:;[^,;]{1,200}){0,5};base64,/i;
const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+ *(;[\x20-\x7e]*)?$/;

export const isFileReference = (value: unknown): value is FileReference =>
  isJsonObject(value) && FILE_SOURCES.some((source) => source in value);

/** `Buffer.from` skips what is not base64, and would send other bytes than were meant. */
function decodeBase64(text: string): Buffer | undefined {
  const code = text.replace(/[\r\n]/g, '').trim();
  const isWhole = code.endsWith('=') ? code.length % 4 === 0 : code.length % 4 !== 1;
  return isWhole && /^[\w+/-]*={0,2}$/.test(code) ? Buffer.from(code, 'base64') : undefined;
}

/** Reads the text of a file, or a reference to one. */
export function parseFileArgument(field: string, value: string | FileReference): FileArgument {
  if (typeof value === 'string') return { field, source: 'bytes', bytes: Buffer.from(value) };
  const refuse = (cause: string): never => {
    throw new Problem('invalid_arguments', `${field}: ${cause}`);
  };
  // Models fill unused members with empty text.
  const given = FILE_SOURCES.filter((source) => value[source]);
  if (given.length > 1 || (given.length === 0 && value.base64 !== ''))
    refuse('needs exactly one of path, artifact and base64.');
  const [prefix = '', typeInUrl] = DATA_URL.exec(value.base64 ?? '') ?? [];
  const contentType = value.contentType || typeInUrl || undefined;
  if (contentType && !MEDIA_TYPE.test(contentType))
    refuse('contentType must be a media type, such as image/png.');
  const about = { field, filename: value.filename?.toWellFormed() || undefined, contentType };
  if (value.path) return { ...about, source: 'path', path: value.path };
  if (value.artifact) return { ...about, source: 'artifact', id: value.artifact };
  const bytes =
    decodeBase64((value.base64 ?? '').slice(prefix.length)) ?? refuse('base64 is not valid base64.');
  return { ...about, source: 'bytes', bytes };
}

/** For a dry run, which reads no file. */
export function describeFileArgument(file: FileArgument): string {
  if (file.source === 'bytes') return `(a file of ${file.bytes.length} bytes)`;
  return file.source === 'path' ? `(the file ${file.path})` : `(the artifact ${file.id})`;
}
