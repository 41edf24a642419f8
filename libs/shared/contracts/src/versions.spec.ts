import { expect, test } from '@jest/globals';
import { compareVersions } from './versions.js';

test('versions keep the order of the first release, whether or not they are SemVer', () => {
  const ordered =
    '1 1.0.0-beta 1.0.0-RC1 1.0.0-rc9 1.0.0-rc10 1.0.0 1.0.0+2 1.0.0+build-7 1.0.0.1 1.9 1.10.0 1.10.0b 2_1 2024.01.15 2024.2.1'.split(
      ' ',
    );
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
});

test('a pre-release with no hyphen comes before its release, and a leading v does not count', () => {
  const ordered =
    '0.9 1.0.0a1 1.0.0b2 1.0.0-rc1 1.0.0rc2 1.0.0.rc10 1.0.0 1.0.0.post1 v1.1 2.0.dev1 2.0'.split(' ');
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
});
