// The chart's tests. They run alone: on a small machine, a release that is starting starves other tests' sandbox pods.
import config, { e2e } from './jest.config.js';

const project = {
  ...e2e,
  testRegex: '\\.chart\\.spec\\.ts$',
  globalSetup: undefined,
  globalTeardown: undefined,
};

export default { ...config, testTimeout: 120_000, projects: [project] };
