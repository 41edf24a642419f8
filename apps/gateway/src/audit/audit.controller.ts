import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { auditCsv, AuditLog, Sealer } from '#security/audit';
import {
  auditEntryPageSchema,
  auditFilterSchema,
  auditLineSchema,
  auditSearchQuerySchema,
  auditVerdictSchema,
  checkAuditSearch,
  checkpointSchema,
  type AuditEntryPage,
  type AuditFilter,
  type AuditSearch,
  type AuditVerdict,
  type Checkpoint,
  type Principal,
} from '#shared/contracts';
import { Caller, Endpoint, Id, OPERATOR, ALL_BUT_AGENTS } from '../http/endpoint.js';
import { sendFile } from '../http/streams.js';
import { TEXT } from '../openapi/content.js';

/** The operator reads the platform's chain: shared skills and deleted tenants. */
const access = ALL_BUT_AGENTS;

const CHAIN = { 'application/x-ndjson': auditLineSchema };

async function* jsonLines(records: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const record of records) yield `${JSON.stringify(record)}\n`;
}

@Controller('v1')
export class AuditController {
  constructor(
    private readonly audit: AuditLog,
    private readonly sealer: Sealer,
  ) {}

  @Get('audit')
  @Endpoint({ access, summary: 'List audit entries, newest first', reply: auditEntryPageSchema })
  async list(
    @Caller() { tenantId }: Principal,
    @Query({ schema: auditFilterSchema }) filter: AuditFilter,
  ): Promise<AuditEntryPage> {
    const page = await this.audit.list(tenantId, filter);
    // A forged entry can match any filter.
    const warnings = page.items.length === 0 ? [...(page.warnings ?? []), ...checkAuditSearch(filter)] : [];
    return { ...page, ...(warnings.length > 0 && { warnings }) };
  }

  @Get('audit/export')
  @Endpoint({ access, summary: 'Download the chain with its checkpoints, as JSON Lines', produces: CHAIN })
  async export(@Caller() { tenantId }: Principal, @Res() reply: FastifyReply): Promise<void> {
    const bytes = jsonLines(await this.audit.export(tenantId));
    await sendFile(reply, { name: 'audit.jsonl', contentType: 'application/x-ndjson', bytes });
  }

  @Get('audit/export.csv')
  @Endpoint({
    access,
    summary: 'Download the matching entries for a spreadsheet, newest first',
    produces: { 'text/csv': TEXT },
  })
  async exportCsv(
    @Caller() { tenantId }: Principal,
    @Query({ schema: auditSearchQuerySchema }) search: AuditSearch,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const bytes = auditCsv(tenantId, this.audit.pages(tenantId, search));
    await sendFile(reply, { name: 'audit.csv', contentType: 'text/csv; charset=utf-8', bytes });
  }

  @Get('tenants/:id/audit')
  @Endpoint({
    access: OPERATOR,
    summary: "Download a tenant's chain, which outlives the tenant",
    produces: CHAIN,
  })
  exportOfTenant(
    @Caller() caller: Principal,
    @Id() tenantId: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.export({ ...caller, tenantId }, reply);
  }

  @Get('audit/checkpoint')
  @Endpoint({
    access,
    summary: 'Get a signed checkpoint over the chain so far, to keep elsewhere',
    reply: checkpointSchema,
    errors: ['conflict'],
  })
  checkpoint(@Caller() { tenantId }: Principal): Promise<Checkpoint> {
    return this.sealer.checkpoint(tenantId);
  }

  @Get('audit/verify')
  @Endpoint({ access, summary: 'Check the stored chain', reply: auditVerdictSchema })
  verify(@Caller() { tenantId }: Principal): Promise<AuditVerdict> {
    return this.audit.verify(tenantId);
  }
}
