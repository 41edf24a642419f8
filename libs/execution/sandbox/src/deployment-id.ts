import { Injectable } from '@nestjs/common';
import { Database, isDatabaseOutage } from '#platform/database';

const ATTEMPTS = 4;

/** The id that labels this deployment's containers and volumes, since an engine may be shared. */
@Injectable()
export class DeploymentId {
  private known?: string;

  constructor(private readonly database: Database) {}

  /** Tries again, since a start on a busy machine can time out connecting, which would leave a worker with no sandbox. */
  async id(): Promise<string> {
    for (let attempt = 1; this.known === undefined; attempt++) {
      try {
        this.known = (await this.database.allTenants.prisma.deployment.findFirstOrThrow()).id;
      } catch (error) {
        if (!isDatabaseOutage(error) || attempt === ATTEMPTS) throw error;
      }
    }
    return this.known;
  }
}
