import { Controller, Post } from '@nestjs/common';
import { rotationSchema, type Rotation } from '#shared/contracts';
import { Vault } from '#security/vault';
import { Endpoint, OPERATOR } from '../http/endpoint.js';

@Controller('v1/master-key')
export class MasterKeyController {
  constructor(private readonly vault: Vault) {}

  @Post('rotate')
  @Endpoint({
    access: OPERATOR,
    summary: 'Move every stored key under the current master key',
    reply: rotationSchema,
  })
  rotate(): Promise<Rotation> {
    return this.vault.rotate();
  }
}
