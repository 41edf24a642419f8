import { Module } from '@nestjs/common';
import { Keys } from './keys.js';
import { Listeners } from './listeners.js';
import { ConsoleSessions } from './console-sessions.js';
import { Tenants } from './tenants.js';

@Module({
  providers: [Keys, Listeners, ConsoleSessions, Tenants],
  exports: [Keys, Listeners, ConsoleSessions, Tenants],
})
export class IdentityModule {}
