import { Module } from '@nestjs/common';
import { EgressModule } from '#egress';
import { IdentityModule } from '#identity';
import { VaultModule } from '#vault';
import { Models } from './models.js';
import { Predictor } from './predictor.js';

@Module({
  imports: [EgressModule, IdentityModule, VaultModule],
  providers: [Models, Predictor],
  exports: [Models, Predictor],
})
export class ModelsModule {}
