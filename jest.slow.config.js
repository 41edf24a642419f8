// The tests that keep restarting the product, install packages or drive a browser.
import config, { e2e } from './jest.config.js';

export default { ...config, projects: [{ ...e2e, testRegex: '\\.slow\\.spec\\.ts$' }] };
