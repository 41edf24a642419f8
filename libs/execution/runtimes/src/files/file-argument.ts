import { FILE_SOURCES, isJsonObject, Problem, type FileReference } from '#shared/contracts';
import { decodeBase64 } from './base64.js';

/** A well-formed file argument. Access is checked when the file is opened. */
export type FileArgument = {
  /** The argument's name, used as the name of an unnamed file. */
  field: string;
  filename?: string;
  contentType?: string;
} & (
  | { source: 'bytes'; bytes: Uint8Array }
  | { source: 'path'; path: string }
  | { source: 'artifact'; id: string }
);

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+ *(;[\x20-\x7e]*)?$/;

export const isFileReference = (value: unknown): value is FileReference =>
  isJsonObject(value) && FILE_SOURCES.some((source) => source in value);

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
  const { bytes, mediaType } = decodeBase64(value.base64 ?? '');
  const contentType = value.contentType || mediaType;
  if (contentType && !MEDIA_TYPE.test(contentType))
    refuse('contentType must be a media type, such as image/png.');
  const about = { field, filename: value.filename?.toWellFormed() || undefined, contentType };
  if (value.path) return { ...about, source: 'path', path: value.path };
  if (value.artifact) return { ...about, source: 'artifact', id: value.artifact };
  return { ...about, source: 'bytes', bytes: bytes ?? refuse('base64 is not valid base64.') };
}

/** For a dry run, which reads no file. */
export function describeFileArgument(file: FileArgument): string {
  if (file.source === 'bytes') return `(a file of ${file.bytes.length} bytes)`;
  return file.source === 'path' ? `(the file ${file.path})` : `(the artifact ${file.id})`;
}
