import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import {
  DAY_MS,
  installationSchema,
  MIB,
  notFound,
  parseStored,
  Problem,
  type Bundle,
  type Installation,
  type InstallResult,
  type Principal,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { TenantLimiter } from '#platform/process';
import { log } from '#platform/telemetry';
import { INSPECTION_TIMEOUT_MS } from './rpc-methods.js';
import { Installer, type InstallOptions } from './installer.js';

const LARGE_BUNDLE_BYTES = 8 * MIB;

const outcomeSchema = installationSchema.omit({ id: true });
type Outcome = Omit<Installation, 'id'>;

function toFailure(err: unknown): Outcome {
  if (err instanceof Problem) return { status: 'failed', error: { code: err.code, message: err.message } };
  log.error({ err }, 'install failed');
  return {
    status: 'failed',
    error: { code: 'internal', message: 'The install failed. The log has the cause.' },
  };
}

/** Lets a slow install go on after its request has been answered. */
@Injectable()
export class BackgroundInstalls {
  private readonly largeInstalls = new TenantLimiter({
    what: 'large installs',
    perTenant: 2,
    maxWaiting: 500,
  });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly installer: Installer,
  ) {}

  /** Returns the skill if the install finishes in time, otherwise an installation to poll. */
  async start(
    principal: Principal,
    bundle: Bundle,
    options: InstallOptions,
  ): Promise<InstallResult | Installation> {
    const { tenantId } = principal;
    const patience = Promise.withResolvers<undefined>();
    let timer: NodeJS.Timeout | undefined;
    const run = (): Promise<InstallResult> => {
      timer = setTimeout(patience.resolve, this.config.installWaitMs, undefined);
      return this.installer.install(principal, bundle, options);
    };
    // A bundle stays in memory after the 202. While it waits for a turn, its request keeps further uploads unread.
    const isLarge = bundle.values().reduce((sum, { length }) => sum + length, 0) > LARGE_BUNDLE_BYTES;
    const install = isLarge ? this.largeInstalls.run(tenantId, run) : run();
    const skill = await Promise.race([install, patience.promise]).finally(() => clearTimeout(timer));
    if (skill) return skill;

    const id = randomUUID();
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.skillInstallation.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - DAY_MS) } } });
      await tx.skillInstallation.createMany({ data: { tenantId, id } });
    });
    install
      .then((skill): Outcome => ({ status: 'installed', skill }), toFailure)
      .then((outcome) =>
        this.database.inTenant(tenantId, (tx) =>
          tx.skillInstallation.updateMany({ where: { id }, data: { outcome: JSON.stringify(outcome) } }),
        ),
      )
      .catch((err: unknown) => log.warn({ err }, 'outcome of an install not recorded'));
    return { id, status: 'installing' };
  }

  async get(tenantId: string, id: string): Promise<Installation> {
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.skillInstallation.findFirst({ where: { id } }),
    );
    if (!row) throw notFound('installation');
    if (row.outcome) return { id, ...parseStored(outcomeSchema, row.outcome) };
    if (Date.now() - row.createdAt.getTime() < INSPECTION_TIMEOUT_MS) return { id, status: 'installing' };
    return {
      id,
      ...toFailure(new Problem('unavailable', 'The gateway stopped during the install. Try again.')),
    };
  }
}
