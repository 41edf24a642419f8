import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { describePermissions } from '#shared/contracts';
import { changesBetween, listPermissions } from './permissions.js';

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

test('P5: only the first 100 unknown words are listed, cut short, and they hide no known word', async () => {
  const words = [
    'w'.repeat(100_000),
    ...Array.from({ length: 150_000 }, (_, index) => `w${index}`),
    'camera',
  ];
  const skill: any = { name: 's', format: 'feral', tools: [], secrets: [], permissions: words };
  const { permissions } = await listPermissions('t', { skill, files: new Map() });
  expect(permissions.slice(1)).toEqual([...words.slice(1, 100), 'camera']);
  expect(permissions[0]!.length).toBeLessThanOrEqual(201);
});
