import { expect, test } from '@jest/globals';
import { settingsSchema } from '#platform/config';
import { checkDriverSettings } from './choose-driver.js';

test("P8: under Docker, a Chromium without the operator's own image is warned of", () => {
  const settings = settingsSchema.parse({ chromium: '/opt/chromium' });
  expect(checkDriverSettings(settings, 'docker')).toEqual([
    expect.stringContaining('SKILLYARD_CHROMIUM has no effect'),
  ]);
  expect(checkDriverSettings({ ...settings, browserImage: 'mine' }, 'docker')).toEqual([]);
  expect(checkDriverSettings(settings, 'bubblewrap')).toEqual([]);
});

test('P8: a build network is warned of where no image is built', () => {
  const settings = settingsSchema.parse({ buildNetwork: 'host' });
  expect(checkDriverSettings(settings, 'docker')).toEqual([]);
  for (const driver of ['bubblewrap', 'kubernetes'] as const) {
    expect(checkDriverSettings(settings, driver)).toEqual([
      expect.stringContaining('SKILLYARD_BUILD_NETWORK has no effect'),
    ]);
  }
});
