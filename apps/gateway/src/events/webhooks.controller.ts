import { Body, Controller, Delete, Get, Patch, Post } from '@nestjs/common';
import {
  createdWebhookSchema,
  newWebhookSchema,
  webhookAttemptPageSchema,
  webhookAttemptSchema,
  webhookPageSchema,
  webhookPatchSchema,
  webhookSchema,
  type CreatedWebhook,
  type NewWebhook,
  type Page,
  type Principal,
  type WebhookAttempt,
  type WebhookInfo,
  type WebhookPatch,
} from '#shared/contracts';
import { Webhooks } from '#features/webhooks';
import { ADMINS, Caller, Endpoint, Id } from '../http/endpoint.js';

@Controller('v1/webhooks')
export class WebhooksController {
  constructor(private readonly webhooks: Webhooks) {}

  @Post()
  @Endpoint({
    access: ADMINS,
    summary: 'Send events to an address, as Standard Webhooks',
    reply: createdWebhookSchema,
    status: 201,
  })
  create(
    @Caller() caller: Principal,
    @Body({ schema: newWebhookSchema }) webhook: NewWebhook,
  ): Promise<CreatedWebhook> {
    return this.webhooks.create(caller, webhook);
  }

  @Get()
  @Endpoint({
    access: ADMINS,
    summary: 'List webhooks, with how their deliveries stand',
    reply: webhookPageSchema,
  })
  async list(@Caller() { tenantId }: Principal): Promise<Page<WebhookInfo>> {
    return { items: await this.webhooks.list(tenantId), nextCursor: null };
  }

  @Get(':id/deliveries')
  @Endpoint({
    access: ADMINS,
    summary: "List a webhook's last 100 attempts, newest first",
    reply: webhookAttemptPageSchema,
  })
  async deliveries(@Caller() { tenantId }: Principal, @Id() id: string): Promise<Page<WebhookAttempt>> {
    return { items: await this.webhooks.attempts(tenantId, id), nextCursor: null };
  }

  @Post(':id/test')
  @Endpoint({
    access: ADMINS,
    summary: 'Send a test event now, and tell how the endpoint answered',
    reply: webhookAttemptSchema,
    errors: ['conflict'],
  })
  test(@Caller() caller: Principal, @Id() id: string): Promise<WebhookAttempt> {
    return this.webhooks.test(caller, id);
  }

  @Patch(':id')
  @Endpoint({ access: ADMINS, summary: 'Change a webhook, which keeps its deliveries', reply: webhookSchema })
  update(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: webhookPatchSchema }) patch: WebhookPatch,
  ): Promise<WebhookInfo> {
    return this.webhooks.update(caller, id, patch);
  }

  @Delete(':id')
  @Endpoint({ access: ADMINS, summary: 'Delete a webhook', status: 204 })
  remove(@Caller() caller: Principal, @Id() id: string): Promise<void> {
    return this.webhooks.remove(caller, id);
  }
}
