import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { DatabaseOutageError } from '#platform/database';
import { Issuer } from './issuers.js';

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

test('an outage of Postgres while the keys are fetched is not blamed on the token', async () => {
  const outage = new DatabaseOutageError(new Error('Connection terminated unexpectedly'));
  const issuer = new Issuer('https://id.example', () => Promise.reject(outage));
  await expect(issuer.verify(`${encode({ alg: 'RS256' })}.${encode({})}.AAAA`, 'app')).rejects.toBe(outage);
  await expect(issuer.verify('a.b.c', 'app')).rejects.toMatchObject({ code: 'unauthenticated' });
});
