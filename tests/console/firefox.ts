import { launch } from 'puppeteer-core';
import { describeIf } from '../support/needs.js';
import { startUpstream } from '../support/upstream.js';
import { findProgram } from './browser.js';

const executablePath = findProgram('firefox-esr', 'firefox');

export const describeInFirefox = describeIf(executablePath !== undefined, 'firefox is not on the PATH');

/** The distribution's own Firefox, which Playwright cannot drive. All but loopback goes to a proxy that refuses it. */
export async function launchFirefox() {
  const proxy = await startUpstream((_, response) => response.writeHead(403).end());
  const port = Number(new URL(proxy.url).port);
  return launch({
    browser: 'firefox',
    defaultViewport: { width: 1280, height: 900 },
    executablePath,
    extraPrefsFirefox: {
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': port,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': port,
      'network.proxy.allow_bypass': false,
      'network.proxy.failover_direct': false,
      'network.dns.disablePrefetch': true,
      'network.trr.mode': 5,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
      'datareporting.healthreport.uploadEnabled': false,
      'datareporting.policy.dataSubmissionEnabled': false,
      'toolkit.telemetry.enabled': false,
    },
  });
}
