import type { Command } from 'commander';
import { Skillyard } from '#shared/sdk';
import { checkVariableNames, loadConfig, type Config } from '#platform/config';
import { LANES, TIERS } from '#shared/contracts';
import {
  runCheck,
  probeLocalDriver,
  probePort,
  probePostgres,
  probeProgram,
  probeRedis,
  probeS3,
  type Diagnosis,
  type Warn,
} from '../local/index.js';
import { connect, connectAsOperator, gatewayUrl, localHome } from '../connect.js';
import { probeCluster, probeWorkspacePod } from '../cluster-checks.js';
import { show, table } from '../output.js';

async function probeSettings(warn: Warn): Promise<string> {
  const config = loadConfig();
  const { checkDriverSettings, findChosenDriver } = await import('#execution/sandbox');
  const driver = await findChosenDriver(config);
  if (driver) warn(...checkDriverSettings(config, driver));
  const unknownNames = checkVariableNames();
  if (unknownNames.length > 0) throw new Error(`${unknownNames.join(' ')} See docs/reference/settings.md.`);
  return 'all valid';
}

async function probeWorkers(): Promise<string> {
  const workers = await connectAsOperator().list('/v1/workers');
  for (const lane of LANES) {
    const unservedTiers = TIERS.filter(
      (tier) => !workers.some(({ lanes, tiers }) => lanes.includes(lane) && tiers.includes(tier)),
    );
    if (unservedTiers.length > 0)
      throw new Error(
        `None serves ${unservedTiers.join(', ')} in the ${lane} lane. Start a worker that does.`,
      );
  }
  return `${workers.length}, serving every lane and tier`;
}

async function probeShell(): Promise<string> {
  const shell = (await connect().tools('shell')).find(({ name }) => name === 'shell');
  if (shell?.unavailable) throw new Error(shell.unavailable);
  return shell ? 'available' : 'not checked: this key may not call shell';
}

const checkRunningServer = ({ sandbox }: Config): Promise<Diagnosis>[] => [
  runCheck(
    'gateway',
    async () => (await new Skillyard({ url: gatewayUrl(), retries: 0 }).send('GET', '/readyz')).url,
  ),
  runCheck(
    'key',
    async () => `for the tenant ${(await connect().get('/v1/me')).tenant.slug}`,
    'Check SKILLYARD_KEY.',
  ),
  runCheck('workers', probeWorkers),
  runCheck('sandbox', probeShell),
  ...(sandbox === 'kubernetes' ? [runCheck('cluster', probeWorkspacePod)] : []),
];

const checkBeforeStart = (config: Config): Promise<Diagnosis>[] => [
  runCheck('port', () => probePort(config.host, config.port), 'Stop what uses it, or set SKILLYARD_PORT.'),
  runCheck('sandbox', (warn) =>
    config.sandbox === 'kubernetes' ? probeCluster(config) : probeLocalDriver(config, warn),
  ),
];

async function checkEverything(): Promise<Diagnosis[]> {
  const settings = await runCheck('settings', probeSettings);
  if (settings.detail.startsWith('Bad settings')) return [settings];
  const config = loadConfig();
  const { databaseUrl, redisUrl, redisPrefix, s3Url } = config;
  const isRunning =
    Boolean(config.url ?? localHome().running()) ||
    (await fetch(`${gatewayUrl()}/healthz`).then(
      ({ ok }) => ok,
      () => false,
    ));
  const createLocalStoreProbe = (program: string) => (): string =>
    isRunning ? "the server's own" : probeProgram(program, '--version');
  const suggestFix = (url: string | undefined, variable: string): string =>
    url ? `Check ${variable}.` : '"skillyard serve" fetches it if micromamba is installed.';
  return Promise.all([
    Promise.resolve(settings),
    runCheck(
      'postgres',
      databaseUrl ? () => probePostgres(databaseUrl) : createLocalStoreProbe('postgres'),
      suggestFix(databaseUrl, 'SKILLYARD_DATABASE_URL'),
    ),
    runCheck(
      'redis',
      redisUrl ? () => probeRedis(redisUrl, redisPrefix) : createLocalStoreProbe('redis-server'),
      suggestFix(redisUrl, 'SKILLYARD_REDIS_URL'),
    ),
    ...(s3Url
      ? [runCheck('s3', () => probeS3(s3Url), 'Check SKILLYARD_S3_URL and the AWS credentials.')]
      : []),
    ...(isRunning ? checkRunningServer(config) : checkBeforeStart(config)),
  ]);
}

export function doctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check the settings, stores and sandbox, and name the fix for any fault')
    .action(async () => {
      const findings = await checkEverything();
      show(
        { items: findings },
        table(
          ['CHECK', 'RESULT', 'DETAIL'],
          findings.flatMap(({ subject, ok, detail, warnings }) => [
            [subject, ok ? 'ok' : 'FAULT', detail],
            ...warnings.map((warning) => [subject, 'warning', warning]),
          ]),
        ),
      );
      if (findings.some(({ ok }) => !ok)) process.exitCode = 1;
    });
}
