import { Module } from '@nestjs/common';
import { ArtifactsModule } from '#artifacts';
import { CallsModule } from '#calls';
import { CatalogModule } from '#catalog';
import { IdentityModule } from '#identity';
import { VaultModule } from '#vault';
import { Drafts } from './drafts.js';
import { EnvironmentKeys } from './environment-keys.js';
import { SkillFolders } from './folders/skill-folders.js';
import { Inspector } from './inspector.js';
import { Installations } from './installations.js';
import { Installer } from './installer.js';
import { Shelf } from './shelf.js';
import { Workbench } from './workbench.js';

/** Installing, inspecting and listing skills, from any process. */
@Module({
  imports: [ArtifactsModule, CallsModule, CatalogModule, VaultModule],
  providers: [Drafts, EnvironmentKeys, Inspector, Installations, Installer, Shelf],
  exports: [Drafts, Inspector, Installations, Installer, Shelf],
})
export class AuthoringModule {}

/** For gateways, which are where the folders are. */
@Module({ imports: [AuthoringModule, CatalogModule], providers: [SkillFolders], exports: [SkillFolders] })
export class SkillFoldersModule {}

/** For workers, which are where the runtimes are. */
@Module({ imports: [ArtifactsModule, CallsModule, IdentityModule], providers: [Workbench] })
export class WorkbenchModule {}
