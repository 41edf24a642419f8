import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';

/** The id that labels this install's containers and volumes, since an engine may be shared. */
@Injectable()
export class InstallId {
  private known?: string;

  constructor(private readonly database: Database) {}

  async id(): Promise<string> {
    return (this.known ??= (await this.database.allTenants.prisma.installation.findFirstOrThrow()).id);
  }
}
