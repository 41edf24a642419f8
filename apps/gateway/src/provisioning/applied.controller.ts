import { Body, Controller, Get, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { AppliedItems, StoredValueComparer } from '#features/provisioning';
import {
  appliedItemPageSchema,
  comparisonResultSchema,
  comparisonSchema,
  newAppliedItemSchema,
  type Comparison,
  type ComparisonResult,
  type NewAppliedItem,
  type Principal,
} from '#shared/contracts';
import { ADMINS, Caller, Endpoint } from '../http/endpoint.js';
import { sendWholeList } from '../http/streams.js';

@Controller('v1/applied')
export class AppliedController {
  constructor(
    private readonly items: AppliedItems,
    private readonly comparer: StoredValueComparer,
  ) {}

  @Get()
  @Endpoint({ access: ADMINS, summary: 'List what `skillyard apply` made', reply: appliedItemPageSchema })
  async list(@Caller() { tenantId }: Principal, @Res() reply: FastifyReply): Promise<void> {
    await sendWholeList(reply, this.items.list(tenantId));
  }

  @Post()
  @Endpoint({
    access: ADMINS,
    summary: 'Record that `skillyard apply` makes an item, and may prune it',
    status: 204,
    errors: ['conflict'],
  })
  record(
    @Caller() caller: Principal,
    @Body({ schema: newAppliedItemSchema }) item: NewAppliedItem,
  ): Promise<void> {
    return this.items.record(caller, item);
  }

  @Post('forget')
  @Endpoint({ access: ADMINS, summary: "Delete an item's record, so that it is never pruned", status: 204 })
  forget(
    @Caller() { tenantId }: Principal,
    @Body({ schema: newAppliedItemSchema }) item: NewAppliedItem,
  ): Promise<void> {
    return this.items.forget(tenantId, item);
  }

  @Post('compare')
  @Endpoint({
    access: ADMINS,
    summary: 'Tell whether a value that cannot be read back has a given digest',
    reply: comparisonResultSchema,
    errors: ['not_found', 'rate_limited'],
  })
  async compare(
    @Caller() { tenantId }: Principal,
    @Body({ schema: comparisonSchema }) comparison: Comparison,
  ): Promise<ComparisonResult> {
    return { matches: await this.comparer.matches(tenantId, comparison) };
  }
}
