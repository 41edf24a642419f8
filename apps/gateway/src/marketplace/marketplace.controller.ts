import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { toAuthor } from '#features/authoring';
import {
  marketCatalogQuerySchema,
  marketChoiceSchema,
  marketInstallSchema,
  marketPreviewSchema,
  marketResultsSchema,
  marketSkillListSchema,
  marketSuccessSchema,
  marketUpdateSchema,
  Problem,
  skillSwitchesQuerySchema,
  sourcedCatalogSchema,
  type MarketCatalogQuery,
  type MarketChoice,
  type MarketInstall,
  type MarketItem,
  type MarketPreview,
  type MarketSkill,
  type MarketSuccess,
  type MarketUpdate,
  type Principal,
  type SkillSwitches,
  type SourcedCatalog,
} from '#shared/contracts';
import { Marketplace, Pins, Registry, registryReads } from '#features/marketplace';
import { ADMINS, Caller, Endpoint, TENANT_ROLES } from '../http/endpoint.js';

function toItemRef({ kind = 'skill', id, skill_id: alias, source_url: url }: MarketChoice): string {
  if (url)
    throw new Problem(
      'forbidden',
      'The marketplace installs signed items from its registry, never a source_url.',
    );
  if (kind !== 'skill') throw new Problem('bad_request', 'Only items of the kind "skill" can be installed.');
  const ref = id ?? alias;
  if (!ref) throw new Problem('bad_request', 'id is required');
  return ref;
}

/** FERAL's marketplace routes. */
@Controller('api/marketplace')
export class MarketplaceController {
  constructor(
    private readonly marketplace: Marketplace,
    private readonly pins: Pins,
    private readonly registry: Registry,
  ) {}

  @Get('search')
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'Search the marketplace',
    reply: marketResultsSchema,
  })
  async search(
    @Caller() { tenantId }: Principal,
    @Query({ schema: marketCatalogQuerySchema }) query: MarketCatalogQuery,
  ): Promise<{ results: MarketItem[] }> {
    return { results: (await registryReads.run(tenantId, () => this.registry.catalog(query))).items };
  }

  @Get('catalog')
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'Browse the marketplace',
    reply: sourcedCatalogSchema,
  })
  async catalog(
    @Caller() { tenantId }: Principal,
    @Query({ schema: marketCatalogQuerySchema }) query: MarketCatalogQuery,
  ): Promise<SourcedCatalog> {
    const { source } = this.registry;
    return {
      ...(await registryReads.run(tenantId, () => this.registry.catalog(query))),
      kind: query.kind ?? 'skill',
      source,
      tried: [source],
    };
  }

  @Get('installed')
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'List the skills installed from the marketplace',
    reply: marketSkillListSchema,
  })
  async installed(@Caller() { tenantId }: Principal): Promise<{ skills: MarketSkill[] }> {
    return { skills: await this.marketplace.installed(tenantId) };
  }

  @Post('preview')
  @Endpoint({
    access: ADMINS,
    summary: 'Verify an item and show what it can reach',
    reply: marketPreviewSchema,
    errors: ['not_found', 'upstream_failed'],
  })
  preview(
    @Caller() { tenantId }: Principal,
    @Body({ schema: marketChoiceSchema }) choice: MarketChoice,
  ): Promise<MarketPreview> {
    return this.marketplace.preview(tenantId, toItemRef(choice));
  }

  @Post('install')
  @Endpoint({
    access: ADMINS,
    summary: 'Install a previewed item',
    reply: marketInstallSchema,
    errors: ['not_found', 'conflict', 'upstream_failed'],
  })
  install(
    @Caller() caller: Principal,
    @Body({ schema: marketChoiceSchema }) choice: MarketChoice,
    @Query({ schema: skillSwitchesQuerySchema }) switches: SkillSwitches,
  ): Promise<MarketInstall> {
    return this.marketplace.install(toAuthor(caller), toItemRef(choice), choice.install_token, { switches });
  }

  @Post('update/:name')
  @Endpoint({
    access: ADMINS,
    summary: 'Update a skill; one that asks for more needs an install_token',
    reply: marketUpdateSchema,
    errors: ['conflict', 'upstream_failed'],
  })
  update(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: marketChoiceSchema }) choice: MarketChoice,
  ): Promise<MarketUpdate> {
    return this.marketplace.update(toAuthor(caller), name, choice.install_token);
  }

  @Delete('uninstall/:name')
  @Endpoint({
    access: ADMINS,
    summary: 'Remove a skill that came from the marketplace',
    reply: marketSuccessSchema,
  })
  async uninstall(@Caller() caller: Principal, @Param('name') name: string): Promise<MarketSuccess> {
    await this.marketplace.uninstall(toAuthor(caller), name);
    return { success: true };
  }

  @Delete('pins/:publisher')
  @Endpoint({ access: ADMINS, summary: "Forget a publisher's pinned key", reply: marketSuccessSchema })
  async unpin(@Caller() caller: Principal, @Param('publisher') publisher: string): Promise<MarketSuccess> {
    await this.pins.unpin(toAuthor(caller), publisher);
    return { success: true };
  }
}
