import { PassThrough, Readable } from 'node:stream';
import { create as contentDisposition } from 'content-disposition';
import FormData from 'form-data';
import { compileToolGlob, normalizedToolNames, Problem, type JsonObject } from '#shared/contracts';
import type { GateInit } from '#platform/egress';
import type { FileOpener, OpenFile } from '../files/call-files.js';
import { describeFileArgument } from '../files/file-argument.js';
import type { HttpRequest } from './http-request.js';
import type { FileBody, Part } from './request-body.js';

const MAX_FILES = 20;
const MAX_PARTS = 1000;
const MAX_FILE_TYPES = 1000;
/** RFC 6838 allows 127 on each side of the slash. */
const MAX_TYPE_CHARS = 255;

/** Picks the content type: the caller's, else the file's own if the API accepts it, else the API's first. */
async function openTyped({ file, fileTypes = [] }: FileBody, open: FileOpener): Promise<OpenFile> {
  const opened = await open(file);
  const [ownType = ''] = opened.contentType.slice(0, MAX_TYPE_CHARS).toLowerCase().split(';');
  const types = fileTypes.slice(0, MAX_FILE_TYPES).filter((type) => type.length <= MAX_TYPE_CHARS);
  const ownKeys = normalizedToolNames(ownType);
  if (file.contentType || types.some((type) => compileToolGlob(type.toLowerCase())(ownKeys))) return opened;
  return { ...opened, contentType: types.find((type) => !type.includes('*')) ?? opened.contentType };
}

async function encodeMultipart(parts: Part[], open: FileOpener): Promise<GateInit & { contentType: string }> {
  if (parts.length > MAX_PARTS)
    throw new Problem('too_large', `A multipart form may have at most ${MAX_PARTS} parts.`);
  if (parts.filter((part) => 'file' in part).length > MAX_FILES)
    throw new Problem('too_large', `One request may send at most ${MAX_FILES} files.`);
  const opened: (Exclude<Part, FileBody> | { name: string; content: OpenFile })[] = [];
  for (const part of parts)
    opened.push('file' in part ? { name: part.name, content: await openTyped(part, open) } : part);
  const boundary = new FormData().getBoundary();
  const contentType = `multipart/form-data; boundary=${boundary}`;
  // The library writes nothing for a form with no parts, which servers cannot parse.
  if (parts.length === 0) return { contentType, body: `--${boundary}--\r\n` };
  const newForm = (read: (file: OpenFile) => Readable | string): FormData => {
    const form = new FormData();
    form.setBoundary(boundary);
    for (const part of opened) {
      if ('text' in part) form.append(part.name, part.text, { contentType: part.contentType });
      else {
        const { name: filename, contentType, size: knownLength } = part.content;
        form.append(part.name, read(part.content), { filename, contentType, knownLength });
      }
    }
    return form;
  };
  const read = (): Readable => {
    const stream = new PassThrough();
    newForm((file) => Readable.from(file.read(), { objectMode: false }))
      .on('error', (error) => stream.destroy(error))
      .pipe(stream);
    return stream;
  };
  return {
    contentType,
    upload: { size: newForm(() => '').getLengthSync(), read },
  };
}

/** A request as the gate takes it. Every file is opened first, so nothing is sent if one is refused. */
export async function encodeRequest(
  { method, headers: given, body }: HttpRequest,
  open: FileOpener,
): Promise<GateInit> {
  if (typeof body !== 'object') return { method, headers: given, body };
  const headers = new Headers(given);
  if (Array.isArray(body)) {
    const { contentType, ...content } = await encodeMultipart(body, open);
    headers.set('content-type', contentType);
    return { method, headers, ...content };
  }
  const upload = await openTyped(body, open);
  if (!headers.has('content-type')) headers.set('content-type', upload.contentType);
  if (body.file.filename && !headers.has('content-disposition'))
    headers.set('content-disposition', contentDisposition(upload.name));
  return { method, headers, upload };
}

/** A request as a dry run shows it. */
export function previewRequest({ body, ...request }: HttpRequest): JsonObject {
  if (typeof body !== 'object') return { ...request, body };
  if (!Array.isArray(body)) return { ...request, body: describeFileArgument(body.file) };
  const parts = body.map((part) => `${part.name}=${'file' in part ? describeFileArgument(part.file) : '…'}`);
  return { ...request, body: parts.join('&') };
}
