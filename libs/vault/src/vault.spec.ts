import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { Scrubber } from './scrubber.js';
import { assertBound } from './vault.js';

test.each([
  ['1', true, 'is 1'],
  ['1', false, 'is [secret]'],
  ['twelve-chars', true, 'is [secret]'],
])('the value %s, with expose %s, comes back as "%s"', (value, expose, shown) => {
  const scrubber = new Scrubber();
  scrubber.add(value, { expose });
  expect(scrubber.text(`is ${value}`)).toBe(shown);
});

test("the command that binds a host keeps the secret's other options, as text", () => {
  const secret = { name: 'K', hosts: ['*.a.test'], user: "o'$x", inBody: true, expose: true, updatedAt: '' };
  expect(() => assertBound(secret, { host: 'b.test', port: 443 })).toThrow(
    String.raw`skillyard secret set K --host '*.a.test' --host b.test --user 'o'\''$x' --in-body --expose`,
  );
});
