import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { AuditModule } from '#security/audit';
import { AuthoringModule, ConnectorsModule, SkillFoldersModule } from '#features/authoring';
import { BuiltinCatalogModule } from '#features/builtins';
import { DeploymentGauges, CallsModule } from '#execution/calls';
import { CatalogModule } from '#execution/catalog';
import { EventsModule } from '#platform/events';
import { AuthenticationModule, IdentityModule } from '#security/identity';
import { MarketplaceModule } from '#features/marketplace';
import { McpModule } from '#features/mcp';
import { ModelsModule } from '#execution/models';
import { AuthorizationServerModule } from '#security/oauth';
import { PolicyModule } from '#security/policy';
import { EraserModule, StatsModule } from '#features/maintenance';
import { ProvisioningModule } from '#features/provisioning';
import { RunsModule, TurnsModule } from '#features/runs';
import { WorkspaceFilesModule } from '#execution/runtimes';
import { SchedulesModule } from '#features/schedules';
import { VaultModule } from '#security/vault';
import { WebhooksModule } from '#features/webhooks';
import { AuditController } from './audit/audit.controller.js';
import { ActivityController } from './calls/activity.controller.js';
import { ApprovalsController } from './calls/approvals.controller.js';
import { CallsController } from './calls/calls.controller.js';
import { ConnectorsController } from './connectors/connectors.controller.js';
import { GenerationController } from './drafts/generation.controller.js';
import { ReviewController } from './drafts/review.controller.js';
import { EventsController } from './events/events.controller.js';
import { WebhooksController } from './events/webhooks.controller.js';
import { FilesController } from './files/files.controller.js';
import { HealthController } from './health/health.controller.js';
import { AccessGuard } from './http/access.guard.js';
import { LargeBodyReader } from './http/bodies.js';
import { ProblemFilter } from './http/problem.filter.js';
import { SchemaPipe } from './http/schema.pipe.js';
import { ErasureController } from './identity/erasure.controller.js';
import { KeysController } from './identity/keys.controller.js';
import { PeopleController } from './identity/people.controller.js';
import { TenantsController } from './identity/tenants.controller.js';
import { MarketplaceController } from './marketplace/marketplace.controller.js';
import { RegistryController } from './marketplace/registry.controller.js';
import { McpController } from './mcp/mcp.controller.js';
import { ConsentController } from './oauth/consent.controller.js';
import { OAuthController } from './oauth/oauth.controller.js';
import { PolicyController } from './policy/policy.controller.js';
import { AppliedController } from './provisioning/applied.controller.js';
import { QueuesController } from './queues/queues.controller.js';
import { AgentsController } from './runs/agents.controller.js';
import { ModelController } from './runs/model.controller.js';
import { RunsController } from './runs/runs.controller.js';
import { FeralKeysController } from './secrets/feral-keys.controller.js';
import { InstancesController } from './calls/instances.controller.js';
import { SchedulesController } from './schedules/schedules.controller.js';
import { MasterKeyController } from './secrets/master-key.controller.js';
import { SecretsController } from './secrets/secrets.controller.js';
import { SessionsController } from './sessions/sessions.controller.js';
import { SsoSignInController } from './sessions/sso-sign-in.controller.js';
import { AuthoringController } from './skills/install.controller.js';
import { FeralSkillsController } from './skills/feral-skills.controller.js';
import { SkillsController } from './skills/skills.controller.js';
import { StatsController } from './stats/stats.controller.js';
import { ToolsController } from './tools/tools.controller.js';
import { TurnsController } from './turns/turns.controller.js';

@Module({
  imports: [
    AuditModule,
    AuthenticationModule,
    AuthoringModule,
    AuthorizationServerModule,
    BuiltinCatalogModule,
    CallsModule,
    CatalogModule,
    ConnectorsModule,
    EraserModule,
    EventsModule,
    IdentityModule,
    MarketplaceModule,
    McpModule,
    ModelsModule,
    PolicyModule,
    ProvisioningModule,
    RunsModule,
    SchedulesModule,
    SkillFoldersModule,
    StatsModule,
    TurnsModule,
    VaultModule,
    WebhooksModule,
    WorkspaceFilesModule,
  ],
  controllers: [
    AgentsController,
    AppliedController,
    ApprovalsController,
    AuditController,
    AuthoringController,
    CallsController,
    ActivityController,
    ConnectorsController,
    ConsentController,
    ErasureController,
    EventsController,
    FeralKeysController,
    FeralSkillsController,
    FilesController,
    GenerationController,
    HealthController,
    KeysController,
    MarketplaceController,
    MasterKeyController,
    McpController,
    ModelController,
    OAuthController,
    PeopleController,
    PolicyController,
    QueuesController,
    RegistryController,
    ReviewController,
    RunsController,
    InstancesController,
    SchedulesController,
    SecretsController,
    SessionsController,
    SkillsController,
    SsoSignInController,
    StatsController,
    TenantsController,
    ToolsController,
    TurnsController,
    WebhooksController,
  ],
  providers: [
    AccessGuard,
    { provide: APP_GUARD, useExisting: AccessGuard },
    { provide: APP_GUARD, useClass: LargeBodyReader },
    { provide: APP_PIPE, useClass: SchemaPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
    DeploymentGauges,
  ],
})
export class GatewayModule {}
