import { Body, Controller, Delete, Get, Patch, Put, Query } from '@nestjs/common';
import {
  newSsoSchema,
  peopleQuerySchema,
  personPageSchema,
  personPatchSchema,
  personSchema,
  ssoSchema,
  ssoWithWarningsSchema,
  type NewSso,
  type Page,
  type PageQuery,
  type Person,
  type PersonPatch,
  type Principal,
  type Sso,
  type WithWarnings,
} from '#shared/contracts';
import { listSsoWarnings, People, SsoProviders } from '#security/identity';
import { ADMINS, Caller, Endpoint, Id, REVIEWERS } from '../http/endpoint.js';
import { Etags, type EntityTags } from '../http/entity-tags.js';

@Controller('v1')
export class PeopleController {
  constructor(
    private readonly providers: SsoProviders,
    private readonly people: People,
  ) {}

  @Get('sso')
  @Endpoint({
    access: ADMINS,
    summary: "Read the tenant's OpenID Connect provider",
    reply: ssoSchema,
    versioned: 'read',
    errors: ['not_found'],
  })
  async provider(@Caller() { tenantId }: Principal, @Etags() etags: EntityTags): Promise<Sso> {
    return etags.tag(await this.providers.get(tenantId));
  }

  @Put('sso')
  @Endpoint({
    access: ADMINS,
    summary: 'Connect an OpenID Connect provider, or change its roles',
    reply: ssoWithWarningsSchema,
    versioned: 'edit',
    errors: ['egress_refused', 'upstream_failed'],
  })
  async setProvider(
    @Caller() caller: Principal,
    @Body({ schema: newSsoSchema }) provider: NewSso,
    @Etags() etags: EntityTags,
  ): Promise<WithWarnings<Sso>> {
    const saved = etags.tag(await this.providers.set(caller, provider, etags.precondition));
    return { ...saved, warnings: listSsoWarnings(saved) };
  }

  @Delete('sso')
  @Endpoint({
    access: ADMINS,
    summary: "Disconnect the provider, which ends everyone's sessions and grants",
    status: 204,
    versioned: 'edit',
    errors: ['not_found'],
  })
  removeProvider(@Caller() caller: Principal, @Etags() etags: EntityTags): Promise<void> {
    return this.providers.remove(caller, etags.precondition);
  }

  @Get('people')
  @Endpoint({ access: REVIEWERS, summary: 'List the people who have signed in', reply: personPageSchema })
  list(
    @Caller() { tenantId }: Principal,
    @Query({ schema: peopleQuerySchema }) query: PageQuery,
  ): Promise<Page<Person>> {
    return this.people.list(tenantId, query);
  }

  @Patch('people/:id')
  @Endpoint({ access: ADMINS, summary: 'Disable or enable a person', reply: personSchema })
  update(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: personPatchSchema }) patch: PersonPatch,
  ): Promise<Person> {
    return this.people.update(caller, id, patch);
  }
}
