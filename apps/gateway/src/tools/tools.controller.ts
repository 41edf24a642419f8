import { Controller, Get, Query } from '@nestjs/common';
import { listingOf, Toolbox } from '#calls';
import {
  exportQuerySchema,
  pageSchema,
  toolExportSchema,
  toolListingSchema,
  type ExportQuery,
  type Page,
  type Principal,
  type ToolExport,
  type ToolListing,
} from '#contracts';
import { exportTools } from '#dialects';
import { Caller, Endpoint, MEMBERS } from '../http/endpoint.js';

@Controller('v1/tools')
export class ToolsController {
  constructor(private readonly toolbox: Toolbox) {}

  @Get()
  @Endpoint({
    access: MEMBERS,
    summary: 'List the tools that this key may call',
    reply: pageSchema(toolListingSchema).or(toolExportSchema),
  })
  async list(
    @Caller() caller: Principal,
    @Query({ schema: exportQuerySchema }) query: ExportQuery,
  ): Promise<Page<ToolListing> | ToolExport> {
    const { items, nextCursor } = await this.toolbox.page(caller, query);
    return {
      ...(query.format ? exportTools(query.format, items) : { items: items.map(listingOf) }),
      nextCursor,
    };
  }
}
