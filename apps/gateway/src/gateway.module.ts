import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { AuditModule } from '#audit';
import { AuthoringModule, SkillFoldersModule } from '#authoring';
import { BuiltinCatalogModule } from '#builtins';
import { CallsModule } from '#calls';
import { CatalogModule } from '#catalog';
import { EventsModule } from '#events';
import { IdentityModule } from '#identity';
import { McpModule } from '#mcp';
import { TurnsModule } from '#turns';
import { VaultModule } from '#vault';
import { AuditController } from './audit/audit.controller.js';
import { CallsController } from './calls/calls.controller.js';
import { EventsController } from './events/events.controller.js';
import { HealthController } from './health/health.controller.js';
import { AccessGuard } from './http/access.guard.js';
import { ProblemFilter } from './http/problem.filter.js';
import { SchemaPipe } from './http/schema.pipe.js';
import { KeysController } from './identity/keys.controller.js';
import { TenantsController } from './identity/tenants.controller.js';
import { McpController } from './mcp/mcp.controller.js';
import { MasterKeyController } from './secrets/master-key.controller.js';
import { SecretsController } from './secrets/secrets.controller.js';
import { AuthoringController } from './skills/authoring.controller.js';
import { FeralSkillsController } from './skills/feral-skills.controller.js';
import { SkillsController } from './skills/skills.controller.js';
import { ToolsController } from './tools/tools.controller.js';
import { TurnsController } from './turns/turns.controller.js';

@Module({
  imports: [
    AuditModule,
    AuthoringModule,
    BuiltinCatalogModule,
    CallsModule,
    CatalogModule,
    EventsModule,
    IdentityModule,
    McpModule,
    TurnsModule,
    SkillFoldersModule,
    VaultModule,
  ],
  controllers: [
    AuditController,
    AuthoringController,
    CallsController,
    EventsController,
    FeralSkillsController,
    HealthController,
    KeysController,
    McpController,
    MasterKeyController,
    SecretsController,
    SkillsController,
    TenantsController,
    ToolsController,
    TurnsController,
  ],
  providers: [
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_PIPE, useClass: SchemaPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class GatewayModule {}
