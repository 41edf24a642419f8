import { Module } from '@nestjs/common';
import { EgressModule } from '#egress';
import { IdentityModule } from '#identity';
import { KeyringModule } from '#keyring';
import { VaultModule } from '#vault';
import { OAuthConnections } from './connections.js';
import { Grants } from './grants.js';
import { OAuthLinks } from './links.js';
import { OAuthTokens } from './tokens.js';

@Module({
  imports: [EgressModule, IdentityModule, KeyringModule, VaultModule],
  providers: [Grants, OAuthConnections, OAuthLinks, OAuthTokens],
  exports: [OAuthConnections, OAuthLinks, OAuthTokens],
})
export class OAuthModule {}
