import { Module } from '@nestjs/common';
import { WebhooksModule } from '#features/webhooks';
import { CatalogModule } from '#execution/catalog';
import { AuthenticationModule } from '#security/identity';
import { VaultModule } from '#security/vault';
import { AppliedItems } from './applied-items.js';
import { StoredValueComparer } from './stored-value-comparer.js';

/** What `plan` and `apply` need of a gateway, beside the routes of each thing that they manage. */
@Module({
  imports: [AuthenticationModule, CatalogModule, VaultModule, WebhooksModule],
  providers: [AppliedItems, StoredValueComparer],
  exports: [AppliedItems, StoredValueComparer],
})
export class ProvisioningModule {}
