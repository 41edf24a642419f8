import { expect, test } from '@jest/globals';
import { describePermissions } from './permission-text.js';

test('words each permission, and keeps an unknown word', () => {
  expect(describePermissions(['network', 'tier:order', 'host:a.example:8080', 'camera'])).toBe(
    'internet access, another tier for order, the host a.example:8080, camera',
  );
});
