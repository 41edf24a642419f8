import { Module } from '@nestjs/common';
import { StorageModule } from '#platform/storage';
import { CallsModule } from '#execution/calls';
import { CatalogModule } from '#execution/catalog';
import { IdentityModule } from '#security/identity';
import { ModelsModule } from '#execution/models';
import { PolicyModule } from '#security/policy';
import { VaultModule } from '#security/vault';
import { DraftSteps } from './draft-steps.js';
import { Drafts } from './drafts.js';
import { EnvironmentKeys } from './environment-keys.js';
import { SkillFolders } from './folders/skill-folders.js';
import { SkillGenerator } from './generator.js';
import { Inspector } from './inspector.js';
import { BackgroundInstalls } from './background-installs.js';
import { Installer } from './installer.js';
import { ProgramDrafts } from './program-drafts.js';
import { NameGuard } from './name-guard.js';
import { Proposals } from './proposals.js';
import { SkillListings } from './skill-listings.js';
import { InspectionServer } from './inspection-server.js';

/** Installing, inspecting and listing skills, from any process. */
@Module({
  imports: [
    StorageModule,
    CallsModule,
    CatalogModule,
    IdentityModule,
    ModelsModule,
    PolicyModule,
    VaultModule,
  ],
  providers: [
    Drafts,
    DraftSteps,
    EnvironmentKeys,
    SkillGenerator,
    Inspector,
    BackgroundInstalls,
    Installer,
    ProgramDrafts,
    NameGuard,
    Proposals,
    SkillListings,
  ],
  exports: [
    Drafts,
    DraftSteps,
    SkillGenerator,
    Inspector,
    BackgroundInstalls,
    Installer,
    ProgramDrafts,
    Proposals,
    SkillListings,
  ],
})
export class AuthoringModule {}

/** For gateways, which are where the folders are. */
@Module({ imports: [AuthoringModule, CatalogModule], providers: [SkillFolders], exports: [SkillFolders] })
export class SkillFoldersModule {}

/** For workers, which are where the runtimes are. */
@Module({ imports: [StorageModule, CallsModule, IdentityModule], providers: [InspectionServer] })
export class InspectionModule {}
