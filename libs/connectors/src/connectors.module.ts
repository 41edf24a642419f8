import { Module } from '@nestjs/common';
import { AuthoringModule } from '#authoring';
import { CatalogModule } from '#catalog';
import { IdentityModule } from '#identity';
import { OAuthModule } from '#oauth';
import { VaultModule } from '#vault';
import { Connectors } from './connectors.js';
import { OAuthProviders } from './oauth-providers.js';

@Module({
  imports: [AuthoringModule, CatalogModule, IdentityModule, OAuthModule, VaultModule],
  providers: [Connectors, OAuthProviders],
  exports: [Connectors, OAuthModule, OAuthProviders],
})
export class ConnectorsModule {}
