import { expect, test } from '@jest/globals';
import { SecretPlaceholders } from './secret-placeholders.js';

test('P5: a request cannot grow without bound by repeating a placeholder', () => {
  const secrets = new SecretPlaceholders();
  const secret: any = { name: 'KEY', value: 'v'.repeat(65_536), hosts: ['api.test'], inBody: true };
  const placeholder = secrets.add({ salt: Buffer.alloc(1) }, secret);
  const send = (times: number) =>
    secrets.swapIn({
      url: new URL('https://api.test/'),
      headers: new Headers(),
      body: Buffer.from(placeholder.repeat(times)),
    });

  expect(send(2).body).toHaveLength(2 * 65_536);
  expect(() => send(1500)).toThrow('too often');
});
