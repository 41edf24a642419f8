import { Controller, Get, Query } from '@nestjs/common';
import { toListing, ToolDirectory } from '#execution/calls';
import { describeToolsPaced } from '#execution/catalog';
import {
  exportQuerySchema,
  RESULT_TOOL_DEFINITION,
  toolsReplySchema,
  type ExportQuery,
  type Page,
  type Principal,
  type ToolExport,
  type ToolListing,
} from '#shared/contracts';
import { exportTool, joinExports } from '#shared/dialects';
import { Caller, Endpoint, TENANT_ROLES } from '../http/endpoint.js';

@Controller('v1/tools')
export class ToolsController {
  constructor(private readonly toolDirectory: ToolDirectory) {}

  @Get()
  @Endpoint({
    access: TENANT_ROLES,
    summary: 'List the tools that this key may call',
    reply: toolsReplySchema,
  })
  async list(
    @Caller() caller: Principal,
    @Query({ schema: exportQuerySchema }) query: ExportQuery,
  ): Promise<Page<ToolListing> | ToolExport> {
    const { format, collect } = query;
    if (!format) {
      const { items, nextCursor } = await this.toolDirectory.page(caller, query);
      return { items: await describeToolsPaced(caller.tenantId, items, toListing), nextCursor };
    }
    const { items, nextCursor } = await this.toolDirectory.pageForModel(caller, query);
    const extras = collect && !nextCursor ? [RESULT_TOOL_DEFINITION] : [];
    const exports = await describeToolsPaced(caller.tenantId, [...items, ...extras], (tool) =>
      exportTool(format, tool),
    );
    return { ...joinExports(format, exports), nextCursor };
  }
}
