import { Module } from '@nestjs/common';
import { EgressModule } from '#platform/egress';
import { IdentityModule } from '#security/identity';
import { KeyringModule } from '#platform/keyring';
import { WebhookSender } from './webhook-sender.js';
import { Webhooks } from './webhooks.js';

@Module({ imports: [KeyringModule], providers: [Webhooks], exports: [Webhooks] })
export class WebhooksModule {}

/** Sends the deliveries: for workers. */
@Module({ imports: [EgressModule, IdentityModule, KeyringModule], providers: [WebhookSender] })
export class WebhookDeliveryModule {}
