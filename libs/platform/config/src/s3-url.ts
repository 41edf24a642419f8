import { z } from 'zod';

const FORM = 'must be s3://BUCKET/PREFIX?region=REGION&endpoint=URL, with any KEY:SECRET@ percent-encoded';

export interface S3Location {
  bucket: string;
  /** Empty, or ends with a slash. */
  prefix: string;
  region?: string;
  endpoint?: string;
  credentials?: { accessKeyId: string; secretAccessKey: string };
}

const querySchema = z.strictObject({
  region: z.string().min(1).optional(),
  endpoint: z.url({ protocol: /^https?$/ }).optional(),
});

/** Throws an error that may quote the URL, and so its secret. */
export function parseS3Url(text: string): S3Location {
  const { protocol, hostname, port, hash, pathname, username, password, searchParams } = new URL(text);
  if (protocol !== 's3:' || !hostname || port || hash || Boolean(username) !== Boolean(password))
    throw new Error(FORM);
  const folders = decodeURIComponent(pathname).split('/').filter(Boolean);
  return {
    bucket: hostname,
    prefix: folders.map((folder) => `${folder}/`).join(''),
    ...querySchema.parse(Object.fromEntries(searchParams)),
    ...(username && {
      credentials: {
        accessKeyId: decodeURIComponent(username),
        secretAccessKey: decodeURIComponent(password),
      },
    }),
  };
}

function isS3Url(text: string): boolean {
  try {
    return Boolean(parseS3Url(text));
  } catch {
    return false;
  }
}

export const s3UrlSchema = z.string().refine(isS3Url, FORM);
