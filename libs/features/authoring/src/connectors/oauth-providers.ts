import { Injectable } from '@nestjs/common';
import { Catalog, type CatalogTool } from '#execution/catalog';
import {
  actorName,
  notFound,
  Problem,
  authAlternatives,
  type OAuthScheme,
  type OAuthLink,
  type OAuthProvider,
  type Principal,
  type AuthRequirements,
} from '#shared/contracts';
import { privateHostsFor, Tenants } from '#security/identity';
import { AuthorizationCodeFlow } from '#security/oauth';
import { secretMissing, Vault } from '#security/vault';

/** The OAuth providers that a tenant's skills name. */
@Injectable()
export class OAuthProviders {
  constructor(
    private readonly catalog: Catalog,
    private readonly tenants: Tenants,
    private readonly vault: Vault,
    private readonly codeFlow: AuthorizationCodeFlow,
  ) {}

  async list(tenantId: string): Promise<OAuthProvider[]> {
    const toolsBySecret = await this.findToolsBySecret(tenantId);
    const setNames = await this.vault.listNames(tenantId, [...toolsBySecret.keys()]);
    return [...toolsBySecret].map(([name, { auth, tool }]) => ({
      name,
      skill: tool.source?.skill.name ?? '',
      grant: auth.authorizeUrl ? 'authorization_code' : 'client_credentials',
      scopes: auth.scopes,
      hasClient: setNames.has(name),
      redirectUri: this.codeFlow.redirectUri,
    }));
  }

  /** Makes the link at which a person connects the provider whose client is in the secret `name`. */
  async start(principal: Principal, name: string, user: string | null): Promise<OAuthLink> {
    const { tenantId } = principal;
    const declaration = (await this.findToolsBySecret(tenantId)).get(name);
    if (!declaration) throw notFound('OAuth provider');
    if (!declaration.auth.authorizeUrl)
      throw new Problem(
        'conflict',
        `${name} uses client credentials, so it connects by itself once its secret is set.`,
      );
    if (!(await this.vault.find(tenantId, name, user))) throw secretMissing(name);
    const privateHosts = privateHostsFor(await this.tenants.get(tenantId), declaration.tool);
    return this.codeFlow.createLink(tenantId, user, {
      auth: declaration.auth,
      actor: actorName(principal),
      privateHosts,
    });
  }

  /** For each OAuth client's secret, a tool that declares it. */
  private async findToolsBySecret(
    tenantId: string,
  ): Promise<Map<string, { auth: OAuthScheme; tool: CatalogTool }>> {
    const { callable: tools } = await this.catalog.forTenant(tenantId);
    return new Map(
      tools.flatMap((tool) =>
        authAlternatives(tool.binding as AuthRequirements)
          .flat()
          .filter((auth) => auth.type === 'oauth2')
          .map((auth) => [auth.secret, { auth, tool }] as const),
      ),
    );
  }
}
