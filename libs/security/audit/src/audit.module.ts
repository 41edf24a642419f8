import { Module } from '@nestjs/common';
import { KeyringModule } from '#platform/keyring';
import { AuditLog } from './audit-log.js';
import { Sealer } from './sealer.js';

@Module({ imports: [KeyringModule], providers: [AuditLog, Sealer], exports: [AuditLog, Sealer] })
export class AuditModule {}
