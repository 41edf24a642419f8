import { expect, test } from '@jest/globals';
import { loadConfig } from './config.js';
import { parseS3Url } from './s3-url.js';

test.each([
  ['s3://files', { bucket: 'files', prefix: '' }],
  ['s3://files/a/b/?region=eu-west-1', { bucket: 'files', prefix: 'a/b/', region: 'eu-west-1' }],
  [
    's3://id:se%2Fcret@files/a?endpoint=http://minio:9000',
    {
      bucket: 'files',
      prefix: 'a/',
      endpoint: 'http://minio:9000',
      credentials: { accessKeyId: 'id', secretAccessKey: 'se/cret' },
    },
  ],
])('%s is read', (url, location) => {
  expect(parseS3Url(url)).toEqual(location);
});

test.each([
  'https://id:hush@minio/files',
  's3://id:hush/more@files',
  's3://id:123/hush@files',
  's3://id:hush@minio:9000/files',
  's3://hush@files',
  's3://id:hush@files?regoin=auto',
  's3://id:hush@files?endpoint=minio:9000',
])('%s is refused with the right form, and is not quoted', (url) => {
  const load = () => loadConfig({ SKILLYARD_S3_URL: url });
  expect(load).toThrow('SKILLYARD_S3_URL: must be s3://BUCKET');
  expect(load).not.toThrow('hush');
});
