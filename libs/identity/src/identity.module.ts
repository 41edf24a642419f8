import { Module } from '@nestjs/common';
import { Keys } from './keys.js';
import { Tenants } from './tenants.js';

@Module({ providers: [Keys, Tenants], exports: [Keys, Tenants] })
export class IdentityModule {}
