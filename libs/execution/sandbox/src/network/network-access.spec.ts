import { Duplex } from 'node:stream';
import { expect, test } from '@jest/globals';
import { NetworkAccess } from './network-access.js';

test.each(['HTTP/1.1', 'HTTP/1.0'])(
  'P5: of pipelined %s requests, only the first is made',
  async (version) => {
    const paths: string[] = [];
    const fetch = ({ pathname }: URL) => Promise.resolve(new Response(String(paths.push(pathname))));
    const access = new NetworkAccess(
      { config: { maxFileBytes: 1000 }, gate: { fetch } } as any,
      { tenantId: 't' } as any,
    );
    const ended = Promise.withResolvers();
    let reply = '';
    const connection = new Duplex({
      read: () => undefined,
      write: (chunk, _, done) => ((reply += chunk), done()),
      final: (done) => (ended.resolve(undefined), done()),
    });
    access.accept(connection);
    const request = (index: number) =>
      `GET http://a.example/${index} ${version}\r\nHost: a.example\r\nConnection: keep-alive\r\n\r\n`;
    connection.push(Array.from({ length: 100 }, (_, index) => request(index)).join(''));
    await ended.promise;
    expect(paths).toEqual(['/0']);
    expect(reply.match(/HTTP\/1.1 \d+/g)).toEqual(['HTTP/1.1 200']);
  },
);
