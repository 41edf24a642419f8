import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { findCallPermissions } from './call-permissions.js';

const tool: any = { lane: 'sandbox', binding: { runtime: 'python' } };

test("P5: a skill's addresses are compared with a rule's hosts once, and again for another rule", () => {
  const tcp = ['[2001:db8:1::1]:5432', '[2001:db8:2::1]:5432', 'db.example:5432'];
  const [first, second] = [
    { tool: '*', hosts: ['2001:db8:1::/48'] },
    { tool: '*', hosts: ['[2001:DB8:2:0::1]:5432', '*.example'] },
  ];
  const kept = findCallPermissions(tool, tcp, first).tcp;
  expect(kept).toEqual([tcp[0]]);
  expect(findCallPermissions(tool, tcp, first).tcp).toBe(kept);
  expect(findCallPermissions(tool, tcp, second).tcp).toEqual(tcp.slice(1));
});
