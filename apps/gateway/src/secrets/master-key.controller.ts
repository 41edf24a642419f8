import { Controller, Post } from '@nestjs/common';
import { masterKeyRotationSchema, type MasterKeyRotation } from '#shared/contracts';
import { Vault } from '#security/vault';
import { Endpoint, OPERATOR } from '../http/endpoint.js';

@Controller('v1/master-key')
export class MasterKeyController {
  constructor(private readonly vault: Vault) {}

  @Post('rotate')
  @Endpoint({
    access: OPERATOR,
    summary: 'Move every stored key under the current master key',
    reply: masterKeyRotationSchema,
  })
  rotate(): Promise<MasterKeyRotation> {
    return this.vault.rotate();
  }
}
