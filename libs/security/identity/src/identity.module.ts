import { Module } from '@nestjs/common';
import { EgressModule } from '#platform/egress';
import { KeyringModule } from '#platform/keyring';
import { BearerAuthenticator } from './bearer-authenticator.js';
import { Keys } from './keys.js';
import { LongLivedRequests } from './long-lived-requests.js';
import { Parties } from './parties.js';
import { SignInTokens } from './sign-in-tokens.js';
import { Issuers } from './sso/issuers.js';
import { JwtAuthenticator } from './sso/jwt-authenticator.js';
import { People } from './sso/people.js';
import { SsoProviders } from './sso/providers.js';
import { SsoSignInFlow } from './sso/sign-in-flow.js';
import { TenantFinder } from './sso/tenant-finder.js';
import { Tenants } from './tenants.js';

@Module({
  providers: [Keys, LongLivedRequests, Parties, Tenants],
  exports: [Keys, LongLivedRequests, Parties, Tenants],
})
export class IdentityModule {}

/** Every way to sign in, for gateways. */
@Module({
  imports: [EgressModule, IdentityModule, KeyringModule],
  providers: [
    BearerAuthenticator,
    Issuers,
    JwtAuthenticator,
    People,
    SignInTokens,
    SsoProviders,
    SsoSignInFlow,
    TenantFinder,
  ],
  exports: [BearerAuthenticator, People, SignInTokens, SsoProviders, SsoSignInFlow],
})
export class AuthenticationModule {}
