import { Module } from '@nestjs/common';
import { Keys } from './keys.js';
import { Listeners } from './listeners.js';
import { Sessions } from './sessions.js';
import { Tenants } from './tenants.js';

@Module({ providers: [Keys, Listeners, Sessions, Tenants], exports: [Keys, Listeners, Sessions, Tenants] })
export class IdentityModule {}
