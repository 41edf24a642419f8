import { Module } from '@nestjs/common';
import { ArtifactsModule } from '#platform/storage';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { Broker } from './broker/broker.js';
import { WorkspaceSizes } from './disk/workspace-sizes.js';
import { Workspaces } from './disk/workspaces.js';
import { ErrandRunner } from './errand-runner.js';
import { Installation } from './installation.js';
import { Launcher } from './launcher.js';
import { Rehearsals } from './rehearsals.js';
import { Sandboxes } from './sandboxes.js';
import { Authority } from './web/authority.js';
import { Web } from './web/web-access.js';

/** For workers only. Other processes ask them through errands. */
@Module({
  imports: [ArtifactsModule, EgressModule, IdentityModule],
  providers: [
    Authority,
    Broker,
    ErrandRunner,
    Installation,
    Launcher,
    Rehearsals,
    Sandboxes,
    Web,
    Workspaces,
    WorkspaceSizes,
  ],
  exports: [Broker, Rehearsals, Sandboxes, Web, Workspaces],
})
export class SandboxModule {}
