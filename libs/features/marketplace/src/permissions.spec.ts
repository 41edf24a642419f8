import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { describePermissions } from '#shared/contracts';
import { changesBetween } from './permissions.js';

test('a TCP address is a change, also for a skill that reaches any host', () => {
  const held = { permissions: ['network', 'tcp'], permission_details: [], hosts: ['*'], secrets: [] };
  expect(changesBetween({ ...held, tcp: ['a.example:1'] }, { ...held, tcp: ['b.example:1'] })).toEqual({
    added: ['tcp:b.example:1'],
    removed: ['tcp:a.example:1'],
  });
});

test('another host for a secret is a change, also for a skill that reached the host already', () => {
  const held = { permissions: ['network'], permission_details: [], hosts: ['*'] };
  const sentTo = (...hosts: string[]) => ({ ...held, secrets: [{ name: 'KEY', hosts }] });
  expect(changesBetween(sentTo('a.example', 'b.example'), sentTo('a.example', 'c.example'))).toEqual({
    added: ['secret:KEY@c.example'],
    removed: ['secret:KEY@b.example'],
  });
  expect(describePermissions(['secret:KEY@c.example'])).toBe('the secret KEY for the host c.example');
});
