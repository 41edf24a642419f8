import { Module } from '@nestjs/common';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { KeyringModule } from '#platform/keyring';
import { VaultModule } from '#security/vault';
import { OAuthConnections } from './connections.js';
import { OAuthDiscovery } from './discovery.js';
import { TokenClient } from './token-client.js';
import { OAuthLinks } from './authorization-links.js';
import { OAuthTokens } from './tokens.js';

@Module({
  imports: [EgressModule, IdentityModule, KeyringModule, VaultModule],
  providers: [TokenClient, OAuthConnections, OAuthDiscovery, OAuthLinks, OAuthTokens],
  exports: [OAuthConnections, OAuthDiscovery, OAuthLinks, OAuthTokens],
})
export class OAuthModule {}
