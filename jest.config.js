const common = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  injectGlobals: false,
  moduleNameMapper: {
    '^#([a-z]+/[a-z-]+)$': ['<rootDir>/libs/$1/src/index.ts', '#$1'],
    '^(\\.\\.?/.*)\\.js$': ['$1.js', '$1.ts'],
  },
};

export const e2e = {
  ...common,
  displayName: 'e2e',
  roots: ['<rootDir>/tests'],
  testRegex: '(?<!\\.(slow|compat|cluster|chart))\\.spec\\.ts$',
  globalSetup: '<rootDir>/dist/tests/support/global-setup.js',
  globalTeardown: '<rootDir>/dist/tests/support/global-teardown.js',
  transformIgnorePatterns: ['/node_modules/', '<rootDir>/dist/'],
};

export default {
  testTimeout: 60_000,
  // Most tests wait on other processes, so more workers than cores pays.
  maxWorkers: 3,
  testSequencer: '<rootDir>/tests/support/longest-first.js',
  workerIdleMemoryLimit: '1GB',
  projects: [
    {
      ...common,
      displayName: 'unit',
      roots: ['<rootDir>/apps', '<rootDir>/libs'],
      testRegex: '\\.spec\\.ts$',
    },
    e2e,
  ],
};
