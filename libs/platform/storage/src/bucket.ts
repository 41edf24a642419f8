import { randomUUID } from 'node:crypto';
import type * as Sdk from '@aws-sdk/client-s3';
import { parseS3Url } from '#platform/config';
import { MIB, Problem } from '#shared/contracts';
import { freeSpentBuffers } from './buffer-gc.js';

/** The smallest part that S3 takes. R2 also needs all parts but the last to be of one size. */
const PART_BYTES = 5 * MIB;
const CONNECT_TIMEOUT_MS = 3000;
/** For one request with its retries. None carries more than a part. */
const REQUEST_TIMEOUT_MS = 20_000;

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** The message is shown to tenants, so it names the kind of failure and leaves addresses to the `cause`. */
function toProblem(cause: unknown): Problem {
  const { name, code = name } = cause as NodeJS.ErrnoException;
  const reason = name === 'AbortError' ? 'no answer in time' : code;
  const problem =
    name === 'NoSuchKey'
      ? new Problem('not_found', 'The file is no longer in S3.')
      : new Problem('storage_unavailable', `S3 is unavailable (${reason}).`, { retryAfter: 5 });
  return Object.assign(problem, { cause });
}

/** Full parts, and then one that is shorter and may be empty. They share one buffer. */
async function* inParts(chunks: Chunks): AsyncGenerator<Buffer> {
  const part = Buffer.allocUnsafe(PART_BYTES);
  let filled = 0;
  for await (const chunk of chunks) {
    for (let rest = chunk; rest.length > 0;) {
      const taken = rest.subarray(0, PART_BYTES - filled);
      part.set(taken, filled);
      rest = rest.subarray(taken.length);
      if ((filled += taken.length) < PART_BYTES) continue;
      yield part;
      filled = 0;
    }
    freeSpentBuffers(chunk.length);
  }
  yield part.subarray(0, filled);
}

/** The objects under the prefix of an S3 URL. Every failure of S3 is a `Problem`. */
export class Bucket {
  /** When a request last failed, unless one has succeeded since. */
  failedAt?: number;

  private constructor(
    private readonly s3: Sdk.S3,
    private readonly name: string,
    private readonly prefix: string,
  ) {}

  static async open(url: string): Promise<Bucket> {
    const { bucket, prefix, region, endpoint, credentials } = parseS3Url(url);
    const { S3 } = await import('@aws-sdk/client-s3');
    // Nothing queues for a socket, where the wait would count as a failure to connect.
    const agent = { maxSockets: Infinity };
    const s3 = new S3({
      region: region ?? (process.env.AWS_REGION || 'us-east-1'),
      followRegionRedirects: true,
      endpoint,
      forcePathStyle: endpoint !== undefined,
      credentials,
      // Other stores refuse some of AWS's optional checksums. The signature covers each body's SHA-256.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, httpAgent: agent, httpsAgent: agent },
    });
    return new Bucket(s3, bucket, prefix);
  }

  /** Returns the size. After a failure, `abortUploads` frees the parts that were sent. */
  async write(key: string, chunks: Chunks): Promise<number> {
    const object = this.locate(key);
    const Parts: Sdk.CompletedPart[] = [];
    let UploadId: string | undefined;
    let size = 0;
    for await (const Body of inParts(chunks)) {
      size += Body.length;
      if (size < PART_BYTES) {
        await this.send((options) => this.s3.putObject({ ...object, Body }, options));
        return size;
      }
      if (Body.length === 0) break;
      UploadId ??= (await this.send((options) => this.s3.createMultipartUpload(object, options))).UploadId;
      const part = { ...object, UploadId, PartNumber: Parts.length + 1, Body };
      const { ETag } = await this.send((options) => this.s3.uploadPart(part, options));
      Parts.push({ ETag, PartNumber: part.PartNumber });
    }
    const upload = { ...object, UploadId, MultipartUpload: { Parts } };
    await this.send((options) => this.s3.completeMultipartUpload(upload, options));
    return size;
  }

  /** Up to `length` bytes, and at least one. */
  read(key: string, start: number, length: number): Promise<Uint8Array> {
    const range = { ...this.locate(key), Range: `bytes=${start}-${start + length - 1}` };
    return this.send(async (options) => {
      const bytes = await (await this.s3.getObject(range, options)).Body?.transformToByteArray();
      if (!bytes?.length) throw new RangeError(`${key} is shorter than it was written.`);
      return bytes;
    });
  }

  /** In the order of their UTF-8 bytes. */
  async *list(folder: string): AsyncGenerator<string> {
    let ContinuationToken: string | undefined;
    do {
      const query = { Bucket: this.name, Prefix: this.prefix + folder, MaxKeys: 100, ContinuationToken };
      const page = await this.send((options) => this.s3.listObjectsV2(query, options));
      for (const { Key = '' } of page.Contents ?? []) yield Key.slice(this.prefix.length);
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
  }

  async remove(key: string): Promise<void> {
    await this.send((options) => this.s3.deleteObject(this.locate(key), options));
  }

  async abortUploads(key: string): Promise<void> {
    const object = this.locate(key);
    const query = { Bucket: this.name, Prefix: object.Key };
    const { Uploads = [] } = await this.send((options) => this.s3.listMultipartUploads(query, options));
    for (const { UploadId } of Uploads)
      await this.send((options) => this.s3.abortMultipartUpload({ ...object, UploadId }, options));
  }

  /** Writes, reads, lists and deletes an object, and returns the bucket's address without credentials. */
  async probe(): Promise<string> {
    const key = `doctor/${randomUUID()}`;
    await this.write(key, [Buffer.from(key)]);
    try {
      await this.read(key, 0, key.length);
      await this.list(key).next();
      await this.abortUploads(key);
    } finally {
      await this.remove(key);
    }
    return `s3://${this.name}/${this.prefix}`;
  }

  private locate(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.name, Key: this.prefix + key };
  }

  private async send<Reply>(
    request: (options: { abortSignal: AbortSignal }) => Promise<Reply>,
  ): Promise<Reply> {
    try {
      const reply = await request({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
      this.failedAt = undefined;
      return reply;
    } catch (error) {
      const problem = toProblem(error);
      if (isStorageOutage(problem)) this.failedAt = performance.now();
      throw problem;
    }
  }
}

export function isStorageOutage(error: unknown): error is Problem {
  return error instanceof Problem && error.code === 'storage_unavailable';
}
