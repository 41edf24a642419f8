import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { readVersion } from '#execution/catalog';
import { Config, shippedPath } from '#platform/config';
import { PLATFORM_TENANT, Problem, type Bundle } from '#shared/contracts';
import { Database } from '#platform/database';
import {
  codeFiles,
  pack,
  exportPublicKey,
  readSkillAt,
  signArchive,
  deriveSigningKey,
  decodeText,
} from '#shared/formats';
import { Keyring } from '#platform/keyring';
import { listPermissions } from '../permissions.js';
import { toRow } from './rows.js';

/** Not a valid slug, so no tenant can publish under this name. */
const PUBLISHER = 'Skillyard examples';

/** For a skill that describes itself only in its code. */
function findDescriptionInCode(files: Bundle): string {
  const code = codeFiles(files).map(({ content }) => decodeText(content));
  return /description ?= ?"([^"]+)"/.exec(code.join('\n'))?.[1] ?? '';
}

/** Puts the example skills in the built-in registry, at first need. */
@Injectable()
export class ExampleSeeder {
  private seeding?: Promise<void>;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  ensureSeeded(): Promise<void> {
    return (this.seeding ??= this.seed().catch((error: unknown) => {
      this.seeding = undefined;
      throw error;
    }));
  }

  private async seed(): Promise<void> {
    const root = shippedPath('examples/skills');
    for (const folder of await readdir(root)) {
      await this.add(folder, await readSkillAt(join(root, folder), this.config)).catch((error: unknown) => {
        // An example that needs a build step does not load.
        if (!(error instanceof Problem && error.code === 'invalid_skill')) throw error;
      });
    }
  }

  private async add(folder: string, bundle: Bundle): Promise<void> {
    const read = await readVersion(PLATFORM_TENANT, bundle);
    const { name, version, description } = read.skill;
    const key = deriveSigningKey(await this.keyring.key(PLATFORM_TENANT, 'marketplace'));
    const archive = await pack(read.files);
    const data = toRow({
      tenantId: PLATFORM_TENANT,
      publisher: PUBLISHER,
      publicKey: exportPublicKey(key),
      signature: signArchive(archive, key),
      status: 'approved',
      manifest: {
        name: name || folder,
        version,
        description: description || findDescriptionInCode(read.files),
      },
      permissions: await listPermissions(PLATFORM_TENANT, read),
      archive,
    });
    await this.database.inTenant(PLATFORM_TENANT, (tx) =>
      tx.registryItem.createMany({ data, skipDuplicates: true }),
    );
  }
}
