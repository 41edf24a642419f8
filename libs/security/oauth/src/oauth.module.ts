import { Module } from '@nestjs/common';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { KeyringModule } from '#platform/keyring';
import { VaultModule } from '#security/vault';
import { OAuthConnections } from './connections.js';
import { OAuthDiscovery } from './discovery.js';
import { TokenClient } from './token-client.js';
import { AuthorizationCodeFlow } from './authorization-code-flow.js';
import { OAuthTokens } from './tokens.js';

@Module({
  imports: [EgressModule, IdentityModule, KeyringModule, VaultModule],
  providers: [TokenClient, OAuthConnections, OAuthDiscovery, AuthorizationCodeFlow, OAuthTokens],
  exports: [OAuthConnections, OAuthDiscovery, AuthorizationCodeFlow, OAuthTokens],
})
export class OAuthModule {}
