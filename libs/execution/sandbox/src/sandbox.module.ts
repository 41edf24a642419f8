import { Module } from '@nestjs/common';
import { StorageModule } from '#platform/storage';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { HeartbeatModule } from '#platform/service';
import { BrokerContainers } from './containers/broker-containers.js';
import { WorkspaceSizes } from './disk/workspace-sizes.js';
import { Workspaces } from './disk/workspaces.js';
import { WorkspaceServer } from './workspace-server.js';
import { DeploymentId } from './deployment-id.js';
import { Launcher } from './launcher.js';
import { Rehearsals } from './rehearsals.js';
import { Sandboxes } from './sandboxes.js';
import { CertificateAuthority } from './network/certificate-authority.js';
import { NetworkAccessFactory } from './network/network-access.js';

/** For workers only. Other processes reach them through `WorkerRpc`. */
@Module({
  imports: [StorageModule, EgressModule, HeartbeatModule, IdentityModule],
  providers: [
    CertificateAuthority,
    BrokerContainers,
    WorkspaceServer,
    DeploymentId,
    Launcher,
    Rehearsals,
    Sandboxes,
    NetworkAccessFactory,
    Workspaces,
    WorkspaceSizes,
  ],
  exports: [BrokerContainers, Rehearsals, Sandboxes, NetworkAccessFactory, Workspaces],
})
export class SandboxModule {}
