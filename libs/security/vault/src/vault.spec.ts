import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { assertSecretMayReach } from './vault.js';

test("the command that binds a host keeps the secret's other options, as text", () => {
  const secret = { name: 'K', hosts: ['*.a.test'], user: "o'$x", inBody: true, expose: true, updatedAt: '' };
  expect(() => assertSecretMayReach(secret, { host: 'b.test', port: 443 })).toThrow(
    String.raw`skillyard secret set K --host '*.a.test' --host b.test --user 'o'\''$x' --in-body --expose`,
  );
});
