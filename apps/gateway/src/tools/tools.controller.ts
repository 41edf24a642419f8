import { Controller, Get, Query } from '@nestjs/common';
import { toListing, ToolDirectory } from '#execution/calls';
import { describePage, describeToolsPaced, findCursorAfter } from '#execution/catalog';
import {
  exportQuerySchema,
  MIB,
  RESULT_TOOL_DEFINITION,
  toolsReplySchema,
  type ExportQuery,
  type Page,
  type Principal,
  type ToolExport,
  type ToolListing,
} from '#shared/contracts';
import { exportTool, joinExports } from '#shared/dialects';
import { runPaced } from '#platform/process';
import { Caller, Endpoint, TENANT_ROLES } from '../http/endpoint.js';

/** Far more than a model takes, so that a client that reads only one page still gets any real list. */
const MAX_TOOL_PAGE_BYTES = 32 * MIB;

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
    const { tenantId } = caller;
    const { format, collect, cursor } = query;
    if (!format) {
      const { items, nextCursor } = await this.toolDirectory.page(caller, query);
      const page = await describePage(
        tenantId,
        items,
        MAX_TOOL_PAGE_BYTES,
        (tool) => [toListing(tool)],
        describeToolsPaced,
      );
      return {
        items: page.descriptions,
        nextCursor: findCursorAfter(page, items.length, cursor) ?? nextCursor,
      };
    }
    const listed = await this.toolDirectory.pageForModel(caller, query);
    const page = await describePage(
      tenantId,
      listed.items,
      MAX_TOOL_PAGE_BYTES,
      (tool) => [exportTool(format, tool)],
      describeToolsPaced,
    );
    const nextCursor = findCursorAfter(page, listed.items.length, cursor) ?? listed.nextCursor;
    const extras = collect && !nextCursor ? [exportTool(format, RESULT_TOOL_DEFINITION)] : [];
    return {
      ...(await runPaced(tenantId, () => joinExports(format, [...page.descriptions, ...extras]))),
      nextCursor,
    };
  }
}
