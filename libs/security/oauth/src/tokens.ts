import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Problem } from '#shared/contracts';
import type { EgressRights } from '#platform/egress';
import { OAuthConnections, type Connection } from './connections.js';
import {
  TokenRequestRefused,
  TokenClient,
  digestClientConfig,
  type OAuthClientConfig,
  type Tokens,
} from './token-client.js';
import { AuthorizationCodeFlow } from './authorization-code-flow.js';
import { WITHDRAWN_GRANT_ERRORS } from './provider-quirks.js';

const POLL_MS = 100;

export interface TokenRequest extends OAuthClientConfig {
  tenantId: string;
  user: string | null;
  actor: string;
  egress: EgressRights;
  /** A token that the API has just turned down. */
  rejectedToken?: string;
}

/** Access tokens for calls. Of all the workers that find one expired, one renews it and the rest wait. */
@Injectable()
export class OAuthTokens {
  constructor(
    private readonly connections: OAuthConnections,
    private readonly tokenClient: TokenClient,
    private readonly codeFlow: AuthorizationCodeFlow,
  ) {}

  async obtainAccessToken(request: TokenRequest): Promise<string> {
    const { tenantId, auth, secret, egress, rejectedToken } = request;
    const needsPerson = Boolean(auth.authorizeUrl);
    // Client credentials speak for whoever owns the client.
    const id = { tenantId, name: auth.secret, user: (needsPerson ? request.user : secret.user) ?? '' };
    for (;;) {
      const found = await this.connections.find(id);
      // A user's own secret has its own hosts, which must not decide where the tenant's token goes.
      const connection = secret.user && found?.id.user !== secret.user ? undefined : found;
      if (!needsPerson && connection?.id.user !== id.user) {
        await this.connections.reserve(id);
        continue;
      }
      const tokens =
        connection?.tokens?.purpose === digestClientConfig(request) ? connection.tokens : undefined;
      if (tokens && tokens.accessToken !== rejectedToken && Date.now() < (tokens.renewAt ?? Infinity))
        return tokens.accessToken;
      if (!connection || (needsPerson && !tokens?.refreshToken))
        throw await this.explainNotConnected(request);
      if (await this.connections.claimRenewal(connection)) {
        const renewedTokens = await this.renew(request, connection, needsPerson ? tokens : undefined);
        if (renewedTokens) return renewedTokens.accessToken;
      } else await sleep(POLL_MS, undefined, { signal: egress.signal });
    }
  }

  /** Undefined when the provider has withdrawn the grant. */
  private async renew(
    request: TokenRequest,
    connection: Connection,
    oldTokens?: Tokens,
  ): Promise<Tokens | undefined> {
    const { auth, egress } = request;
    let newTokens: Tokens | null | undefined;
    try {
      newTokens = await (oldTokens?.refreshToken
        ? this.tokenClient.request(
            request,
            'refresh_token',
            { refresh_token: oldTokens.refreshToken },
            egress,
          )
        : this.tokenClient.request(
            request,
            'client_credentials',
            auth.scopes.length > 0 ? { scope: auth.scopes.join(' ') } : {},
            egress,
          ));
      return newTokens;
    } catch (error) {
      if (
        !oldTokens ||
        !(error instanceof TokenRequestRefused) ||
        !WITHDRAWN_GRANT_ERRORS.includes(error.reason)
      )
        throw error;
      // The row stays, or this user's calls would fall through to the tenant's account.
      newTokens = null;
      return undefined;
    } finally {
      await this.connections.releaseRenewal(connection, newTokens);
    }
  }

  private async explainNotConnected({ tenantId, user, auth, actor, egress }: TokenRequest): Promise<Problem> {
    if (!(await this.codeFlow.mayConnect(tenantId, user, actor))) {
      const { consoleUrl } = this.codeFlow;
      return new Problem(
        'not_connected',
        `${auth.secret} is not connected. An admin can connect it at ${consoleUrl} or with "skillyard oauth connect ${auth.secret}".`,
        { connectUrl: consoleUrl },
      );
    }
    const { url } = await this.codeFlow.createLink(tenantId, user, {
      auth,
      actor,
      privateHosts: egress.privateHosts,
    });
    return new Problem(
      'not_connected',
      `${auth.secret} is not connected. To connect it, open ${url} and then try again.`,
      { connectUrl: url },
    );
  }
}
