import { Module } from '@nestjs/common';
import { Keys } from './keys.js';
import { Sessions } from './sessions.js';
import { Tenants } from './tenants.js';

@Module({ providers: [Keys, Sessions, Tenants], exports: [Keys, Sessions, Tenants] })
export class IdentityModule {}
