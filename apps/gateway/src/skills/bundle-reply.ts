import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import { bundleReads } from '#execution/catalog';
import type { FastifyReply } from 'fastify';
import { runPaced, TenantPermit } from '#platform/process';
import { KIB, MIB, type Bundle, type JsonObject } from '#shared/contracts';
import { endWithCredential } from '../http/transfers.js';

/** A multiple of three, so that pieces of base64 can be joined. */
const PIECE_BYTES = 192 * KIB;
const SMALL_BUNDLE_BYTES = MIB;
/** A client that reads nothing for this long is cut off, so that its permit is freed. */
const IDLE_MS = 60_000;

interface BundleReply {
  /** The reply's fields apart from `files`. */
  fields?: JsonObject;
  files: Bundle;
  /** Every file is decoded as text, where a binary one would otherwise be `{base64}`. */
  isText?: boolean;
}

function* writeFile(content: Uint8Array, isText: boolean): Generator<string> {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
  const isBinary = !isText && !isUtf8(bytes);
  const decoder = new TextDecoder('utf8', { ignoreBOM: !isText });
  yield isBinary ? '{"base64":"' : '"';
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const piece = bytes.subarray(start, start + PIECE_BYTES);
    const stream = start + PIECE_BYTES < bytes.length;
    yield isBinary
      ? piece.toString('base64')
      : JSON.stringify(decoder.decode(piece, { stream })).slice(1, -1);
  }
  yield isBinary ? '"}' : '"';
}

/** The JSON text of the reply, in pieces. Whole, it can be six times as long as the files. */
export function* writeBundleReply({ fields, files, isText = false }: BundleReply): Generator<string> {
  yield JSON.stringify({ ...fields, files: {} }).slice(0, -'}}'.length);
  for (const [index, [path, content]] of [...files].entries()) {
    yield `${index > 0 ? ',' : ''}${JSON.stringify(path)}:`;
    yield* writeFile(content, isText);
  }
  yield '}}';
}

async function* pace(tenantId: string, pieces: Iterator<string>): AsyncGenerator<Buffer> {
  // Small pieces are joined, since `runPaced` would count none of them alone.
  const takeSome = (): Buffer => {
    let text = '';
    for (let next; text.length < MIB && !(next = pieces.next()).done;) text += next.value;
    return Buffer.from(text);
  };
  for (let chunk; (chunk = await runPaced(tenantId, takeSome)).length > 0;) yield chunk;
}

/** Loads files in the tenant's turn, and streams them as JSON. Large ones keep their permit until the reply closes. */
export async function sendBundle(
  tenantId: string,
  { raw, request }: FastifyReply,
  load: () => Promise<BundleReply>,
): Promise<StreamableFile> {
  endWithCredential(request, raw);
  // A client that leaves does not stop the loading, so it must not free the permit either.
  const permit = new TenantPermit(bundleReads, tenantId, new AbortController().signal);
  await permit.acquire();
  const reply = await load().catch((error: unknown) => {
    permit.release();
    throw error;
  });
  const bytes = [...reply.files.values()].reduce((sum, { length }) => sum + length, 0);
  const { socket } = raw.req;
  const free = (): void => {
    socket.off('close', free);
    permit.release();
  };
  if (bytes <= SMALL_BUNDLE_BYTES || socket.destroyed) free();
  else {
    raw.setTimeout(IDLE_MS, () => raw.destroy()).once('close', free);
    // A reply that is pipelined behind another does not close with its connection.
    socket.once('close', free);
  }
  const stream = Readable.from(pace(tenantId, writeBundleReply(reply)), { objectMode: false });
  return new StreamableFile(stream, { type: 'application/json; charset=utf-8' });
}
