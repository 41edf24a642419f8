import { expect, test } from '@jest/globals';
import { SecretPlaceholders } from './secret-placeholders.js';

test('P5: a request cannot grow without bound by repeating a placeholder', () => {
  const secrets = new SecretPlaceholders();
  const secret: any = { name: 'KEY', value: 'v'.repeat(65_536), hosts: ['api.test'], inBody: true };
  const placeholder = secrets.add({ salt: Buffer.alloc(1) }, secret);
  const send = (times: number, text = placeholder) =>
    secrets.swapIn({
      url: new URL('https://api.test/'),
      headers: new Headers(),
      body: Buffer.from(text.repeat(times)),
    });

  expect(send(2).body).toHaveLength(2 * 65_536);
  expect(() => send(1500)).toThrow('too often');
  expect(() => send(20_000, `skillyardsecret${'0'.repeat(32)}`)).toThrow('too often');
});

test('P6: once a secret is set anew, replies are masked for both of its values', async () => {
  const secrets = new SecretPlaceholders();
  const url = new URL('https://api.test/');
  const set = (value: string) =>
    secrets.add({ salt: Buffer.alloc(1) }, { tenantId: 't', name: 'KEY', value, hosts: [url.host] } as any);
  const placeholder = set('the-first-value');
  await secrets.swapOut(url);

  set('the-second-value');

  expect((await secrets.swapOut(url))!.text('the-first-value the-second-value')).toBe(
    `${placeholder} ${placeholder}`,
  );
});

test('a secret that cannot go in a header is named, with the cause', () => {
  const secrets = new SecretPlaceholders();
  const add = (name: string, value: string) =>
    secrets.add({ salt: Buffer.alloc(1) }, { name, value, hosts: ['api.test'] } as any);
  const [good, ended] = [add('GOOD', 'a’b'), add('ENDED', 'c\n')];
  const send = (key: string) =>
    secrets.swapIn({
      url: new URL('https://api.test/'),
      headers: new Headers({ key }),
      body: Buffer.alloc(0),
    });

  expect(send(`${good} ${ended}`).headers.get('key')).toBe(Buffer.from('a’b c').toString('latin1'));
  expect(() => send(`${good} ${ended};`)).toThrow(
    'The secret ENDED cannot be sent in a header, since it holds a line break.',
  );
});
