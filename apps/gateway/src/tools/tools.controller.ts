import { Controller, Get, Query } from '@nestjs/common';
import { listingOf, Toolbox } from '#calls';
import {
  pageSchema,
  toolListingSchema,
  toolQuerySchema,
  type Page,
  type Principal,
  type ToolListing,
  type ToolQuery,
} from '#contracts';
import { Caller, Endpoint, MEMBERS } from '../http/endpoint.js';

@Controller('v1/tools')
export class ToolsController {
  constructor(private readonly toolbox: Toolbox) {}

  @Get()
  @Endpoint({
    access: MEMBERS,
    summary: 'List the tools that this key may call',
    reply: pageSchema(toolListingSchema),
  })
  async list(
    @Caller() caller: Principal,
    @Query({ schema: toolQuerySchema }) query: ToolQuery,
  ): Promise<Page<ToolListing>> {
    const { items, nextCursor } = await this.toolbox.page(caller, query);
    return { items: items.map(listingOf), nextCursor };
  }
}
