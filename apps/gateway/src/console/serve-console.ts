import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { shippedPath } from '#platform/config';
import { pageHeaders } from './page-headers.js';

const BUILD = 'dist/console';
/** Where Vite wants the nonce; see apps/console/vite.config.js. */
const NONCE_PLACEHOLDER = '__NONCE__';

async function sendPage(_request: unknown, reply: FastifyReply): Promise<string> {
  const nonce = randomBytes(16).toString('base64');
  // Scripts run by nonce and not by origin, because artifacts come from this origin too.
  reply.headers(pageHeaders(`script-src 'nonce-${nonce}'`, `style-src 'self' 'nonce-${nonce}'`));
  reply.type('text/html; charset=utf-8').header('cache-control', 'no-store');
  const page = await readFile(shippedPath(BUILD, 'index.html'), 'utf8');
  return page.replaceAll(NONCE_PLACEHOLDER, nonce);
}

/** The console's files hold no data, so they need no key. */
export function serveConsole(fastify: FastifyInstance): void {
  void fastify.register(fastifyStatic, {
    root: shippedPath(BUILD, 'assets'),
    prefix: '/console/assets/',
    decorateReply: false,
    immutable: true,
    maxAge: '1y',
  });
  fastify.get('/', (_request, reply) => reply.redirect('/console'));
  fastify.get('/console', sendPage);
  fastify.get('/console/*', sendPage);
}
