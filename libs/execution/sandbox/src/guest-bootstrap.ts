import { readdirSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { shippedPath } from '#platform/config';
import { Problem } from '#shared/contracts';
import { Channel } from './channel.js';
import { Meter } from './disk/meter.js';
import type { Driver, GuestProcess, LaunchSpec } from './drivers/driver.js';
import { SITE_DIR, SANDBOX_FILES_DIR } from './paths.js';
import { Sandbox } from './sandbox.js';

const START_TIMEOUT_MS = 60_000;
const GUEST_PACKAGE = 'skillyard_guest';
const METER_PACKAGE = 'skillyard_meter';
/** Each imports only from those before it. */
const METER_MODULES = ['processes', 'folders', 'sockets', 'tally', 'meter', 'main'];
const PROXY_PORT = 3128;
const CERTIFICATE_FILE = 'authority.pem';

const mapAllTo = (names: string[], value: string): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, value]));

const ENVIRONMENT = {
  HOME: '/tmp',
  USER: 'sandbox',
  LANG: 'C.UTF-8',
  MPLBACKEND: 'Agg',
  // Outside /tmp, so that the font cache is built once for a sandbox and not for each call.
  MPLCONFIGDIR: `${SANDBOX_FILES_DIR}/matplotlib`,
  OPENBLAS_NUM_THREADS: '1',
  PYTHONDONTWRITEBYTECODE: '1',
  PYTHONPATH: SITE_DIR,
  PYTHONUNBUFFERED: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  NPM_CONFIG_UPDATE_NOTIFIER: 'false',
  // Every name resolves, so a search domain would be added to each short one.
  RES_OPTIONS: 'ndots:0',
  // The public authorities, for TLS over a TCP grant, which the gate does not end.
  SSL_CERT_DIR: '/etc/ssl/certs',
  NODE_USE_ENV_PROXY: '1',
  NODE_OPTIONS: '--disable-warning=UNDICI-EHPA',
  ...mapAllTo(['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'], `http://127.0.0.1:${PROXY_PORT}`),
  ...mapAllTo(
    ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'NODE_EXTRA_CA_CERTS'],
    `${SANDBOX_FILES_DIR}/${CERTIFICATE_FILE}`,
  ),
};

const readShippedFile = (path: string): string => readFileSync(shippedPath('infra/sandbox', path), 'utf8');

/** The meter as one source for `python3 -c`, since code in a sandbox could change any file that it imported. */
function bundleMeter(): string {
  const modules = METER_MODULES.map((name) => [name, readShippedFile(`${METER_PACKAGE}/${name}.py`)]);
  return `import sys, types
for name, source in ${JSON.stringify(modules)}:
    module = sys.modules[f"${METER_PACKAGE}.{name}"] = types.ModuleType(name)
    module.__package__ = "${METER_PACKAGE}"
    exec(compile(source, name, "exec"), vars(module))
module.main(*sys.argv[1:])`;
}

/** The guest program. It is handed to each sandbox at its start, so any image with Python will do. */
export class GuestBootstrap {
  private readonly bootSource = readShippedFile('boot.py');
  private readonly meterSource = bundleMeter();
  private readonly files: Record<string, string>;

  constructor(authorityPem: string) {
    const modules = readdirSync(shippedPath('infra/sandbox', GUEST_PACKAGE))
      .filter((name) => name.endsWith('.py'))
      .map((name): [string, string] => [
        `${GUEST_PACKAGE}/${name}`,
        readShippedFile(`${GUEST_PACKAGE}/${name}`),
      ]);
    this.files = {
      ...Object.fromEntries(modules),
      [`${SITE_DIR}/sitecustomize.py`]: ['fonts', 'streams']
        .map((name) => readShippedFile(`${GUEST_PACKAGE}/${name}.py`))
        .join('\n'),
      [CERTIFICATE_FILE]: authorityPem,
    };
  }

  async start(driver: Driver, launch: Omit<LaunchSpec, 'bootSource'>): Promise<Sandbox> {
    const guest = await driver.launch({ ...launch, bootSource: this.bootSource });
    const channel = new Channel(guest);
    const isMounted = launch.workspace === 'mounted';
    const timer = setTimeout(
      () => void channel.close(new Problem('sandbox_failed', 'The sandbox did not start in time.')),
      START_TIMEOUT_MS,
    );
    await new Promise((resolve) => {
      channel.on('ready', z.unknown(), resolve);
      channel.closed.addEventListener('abort', resolve);
      const startMessage = {
        files: this.files,
        env: ENVIRONMENT,
        rlimits: guest.rlimits,
        proxy_port: PROXY_PORT,
        is_mounted: isMounted,
      };
      guest.stdin.write(`${JSON.stringify(startMessage)}\n`);
    });
    clearTimeout(timer);
    channel.closed.throwIfAborted();
    return new Sandbox(channel, launch.limits, isMounted ? await this.startMeter(guest, channel) : undefined);
  }

  /** The sandbox and its meter end together, so a workspace is never mounted without being watched. */
  private async startMeter(guest: GuestProcess, channel: Channel): Promise<Meter> {
    try {
      const meter = new Channel(await guest.startMeter(this.meterSource));
      meter.closed.addEventListener('abort', () => void channel.close(meter.closed.reason));
      channel.closed.addEventListener('abort', () => void meter.close(channel.closed.reason));
      if (channel.closed.aborted) await meter.close(channel.closed.reason);
      return new Meter(meter);
    } catch (error) {
      await channel.close(error);
      throw error;
    }
  }
}
