import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { HOST_NOTE, withoutStatusLine } from './status-line.js';

test.each(['HTTP 200\na,b', `HTTP 200\n${HOST_NOTE}a,b`])(
  '%j is passed on as its body alone',
  async (output) => {
    const call: any = { tool: 'http_request', status: 'succeeded', response: { status: 200 }, output };
    const upload: any = { size: output.length, read: () => [...output].map((char) => Buffer.from(char)) };
    const { size, read } = withoutStatusLine(call, upload);
    expect([size, await text(read())]).toEqual([3, 'a,b']);
  },
);
