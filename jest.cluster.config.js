// The tests that need a Kubernetes cluster: the driver's, and the sandbox's own under that driver.
import config, { e2e } from './jest.config.js';

process.env.TEST_ON_CLUSTER = 'true';

const testRegex = [
  '\\.cluster\\.spec\\.ts$',
  'sandbox/(drivers|network|secrets|databases|disk|instances|kernels)\\.(slow\\.)?spec\\.ts$',
  'connectors/stdio\\.slow\\.spec\\.ts$',
];

export default { ...config, testTimeout: 300_000, projects: [{ ...e2e, testRegex }] };
