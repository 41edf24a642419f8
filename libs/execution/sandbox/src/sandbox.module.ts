import { Module } from '@nestjs/common';
import { ArtifactsModule } from '#platform/storage';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { HeartbeatModule } from '#platform/service';
import { Broker } from './broker/broker.js';
import { WorkspaceSizes } from './disk/workspace-sizes.js';
import { Workspaces } from './disk/workspaces.js';
import { WorkspaceServer } from './workspace-server.js';
import { Installation } from './installation.js';
import { Launcher } from './launcher.js';
import { Rehearsals } from './rehearsals.js';
import { Sandboxes } from './sandboxes.js';
import { CertificateAuthority } from './web/certificate-authority.js';
import { Web } from './web/web-access.js';

/** For workers only. Other processes reach them through `WorkerRpc`. */
@Module({
  imports: [ArtifactsModule, EgressModule, HeartbeatModule, IdentityModule],
  providers: [
    CertificateAuthority,
    Broker,
    WorkspaceServer,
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
