import { Module } from '@nestjs/common';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { VaultModule } from '#security/vault';
import { Models } from './models.js';
import { ConsequencePredictor } from './consequence-predictor.js';

@Module({
  imports: [EgressModule, IdentityModule, VaultModule],
  providers: [Models, ConsequencePredictor],
  exports: [Models, ConsequencePredictor],
})
export class ModelsModule {}
