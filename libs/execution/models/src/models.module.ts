import { Module } from '@nestjs/common';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { VaultModule } from '#security/vault';
import { Models } from './models.js';
import { Predictor } from './predictor.js';

@Module({
  imports: [EgressModule, IdentityModule, VaultModule],
  providers: [Models, Predictor],
  exports: [Models, Predictor],
})
export class ModelsModule {}
