import { Body, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { toAuthor } from '#features/authoring';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  marketCatalogQuerySchema,
  labelSchema,
  marketCatalogSchema,
  newPublisherKeySchema,
  notFound,
  publicationFormSchema,
  publishedSchema,
  publisherKeySchema,
  registeredKeySchema,
  reviewNotesSchema,
  reviewQuerySchema,
  signedItemSchema,
  submissionSchema,
  submissionsSchema,
  type MarketCatalogQuery,
  type MarketCatalog,
  type Principal,
  type Published,
  type PublisherKey,
  type RegisteredKey,
  type ReviewNotes,
  type ReviewQuery,
  type SignedItem,
  type Submission,
} from '#shared/contracts';
import {
  BuiltinRegistry,
  PREVIEW_HEADER,
  Publishing,
  REGISTRY_PATH,
  registryReads,
} from '#features/marketplace';
import { StreamsBody } from '../http/bodies.js';
import { ADMINS, ANY_ROLE, Caller, Endpoint, Id, OPERATOR } from '../http/endpoint.js';
import { sendWholeList } from '../http/streams.js';
import { BYTES } from '../openapi/content.js';
import { uploads } from '../skills/bundle-body.js';
import { readUpload } from './upload-body.js';

const itemQuerySchema = z.object({ kind: labelSchema.default('skill'), version: labelSchema.optional() });

/** The built-in registry, in FERAL's protocol. */
@Controller(REGISTRY_PATH)
export class RegistryController {
  constructor(
    private readonly config: Config,
    private readonly publishing: Publishing,
    private readonly registry: BuiltinRegistry,
  ) {}

  @Get('catalog')
  @Endpoint({ access: ANY_ROLE, summary: "List the registry's approved items", reply: marketCatalogSchema })
  catalog(
    @Caller() { tenantId }: Principal,
    @Query({ schema: marketCatalogQuerySchema }) query: MarketCatalogQuery,
  ): Promise<MarketCatalog> {
    return registryReads.run(tenantId, () => this.registry.catalog(query));
  }

  @Get('item/:ref')
  @Endpoint({ access: ANY_ROLE, summary: 'Read an item with its signature', reply: signedItemSchema })
  async item(
    @Caller() { tenantId }: Principal,
    @Param('ref') ref: string,
    @Query({ schema: itemQuerySchema }) { kind, version }: z.infer<typeof itemQuerySchema>,
  ): Promise<SignedItem> {
    if (kind !== 'skill') throw notFound('item in the registry');
    return this.linked(await registryReads.run(tenantId, () => this.registry.item(ref, version)));
  }

  @Get('blobs/:sha256')
  @Endpoint({ access: ANY_ROLE, summary: 'Download a bundle', produces: { 'application/gzip': BYTES } })
  async blob(
    @Caller() { tenantId, role }: Principal,
    @Param('sha256') sha256: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const purpose = role === 'operator' || PREVIEW_HEADER in reply.request.headers ? 'look' : 'install';
    const archive = await registryReads.run(
      tenantId,
      async () =>
        (await this.publishing.privateArchive(tenantId, sha256)) ??
        this.registry.download({ sha256 }, purpose),
    );
    await reply.type('application/gzip').send(Buffer.from(archive));
  }

  @Post('auth/github/register_pubkey')
  @Endpoint({ access: ADMINS, summary: "Register the tenant's signing key", reply: publisherKeySchema })
  async registerKey(
    @Caller() caller: Principal,
    @Body({ schema: newPublisherKeySchema }) key: PublisherKey,
  ): Promise<PublisherKey> {
    await this.publishing.registerKey(toAuthor(caller), key.pubkey_hex);
    return key;
  }

  @Get('publisher/key')
  @Endpoint({
    access: ADMINS,
    summary: "Read the tenant's registered public key",
    reply: registeredKeySchema,
  })
  async registeredKey(@Caller() { tenantId }: Principal): Promise<RegisteredKey> {
    return { pubkey_hex: await this.publishing.findKey(tenantId) };
  }

  @Post('publish')
  @StreamsBody()
  @Endpoint({
    access: ADMINS,
    summary: 'Submit a signed bundle for review',
    consumes: { 'multipart/form-data': publicationFormSchema },
    reply: publishedSchema,
    errors: ['no_publisher_key', 'conflict'],
  })
  async publish(@Caller() caller: Principal, @Req() request: FastifyRequest): Promise<Published> {
    const item = await uploads.run(caller.tenantId, async () =>
      this.publishing.publish(toAuthor(caller), await readUpload(caller.tenantId, request, this.config)),
    );
    return publishedSchema.parse({
      ...this.linked(item),
      message: "It waits for the operator's review. Once approved, its files are public.",
      warnings: item.warnings,
    });
  }

  @Get('publisher/submissions')
  @Endpoint({ access: ADMINS, summary: "List the tenant's submissions", reply: submissionsSchema })
  async submissions(@Caller() { tenantId }: Principal, @Res() reply: FastifyReply): Promise<void> {
    await this.sendSubmissions(reply, this.publishing.submissions(tenantId));
  }

  @Get('review/queue')
  @Endpoint({
    access: OPERATOR,
    summary: 'List the submissions that wait for review',
    reply: submissionsSchema,
  })
  async queue(
    @Query({ schema: reviewQuerySchema }) query: ReviewQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await this.sendSubmissions(reply, this.publishing.queue(query));
  }

  @Post('review/:id/approve')
  @Endpoint({
    access: OPERATOR,
    summary: 'Make a submission public',
    reply: submissionSchema,
    errors: ['conflict'],
  })
  async approve(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: reviewNotesSchema }) { notes }: ReviewNotes,
  ): Promise<Submission> {
    return this.linked(await this.publishing.decide(toAuthor(caller), id, 'approved', notes));
  }

  @Post('review/:id/reject')
  @Endpoint({
    access: OPERATOR,
    summary: 'Turn a submission down',
    reply: submissionSchema,
    errors: ['conflict'],
  })
  async reject(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: reviewNotesSchema }) { notes }: ReviewNotes,
  ): Promise<Submission> {
    return this.linked(await this.publishing.decide(toAuthor(caller), id, 'rejected', notes));
  }

  @Post('review/:id/quarantine')
  @Endpoint({ access: OPERATOR, summary: 'Withdraw an item', reply: submissionSchema, errors: ['conflict'] })
  async quarantine(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: reviewNotesSchema }) { notes }: ReviewNotes,
  ): Promise<Submission> {
    return this.linked(await this.publishing.decide(toAuthor(caller), id, 'quarantined', notes));
  }

  private linked<Item extends SignedItem>(item: Item): Item {
    return { ...item, download_url: resolvePublicUrl(this.config) + item.download_url };
  }

  private async *linkAll(batches: AsyncIterable<Submission[]>): AsyncGenerator<Submission[]> {
    for await (const batch of batches) yield batch.map((item) => this.linked(item));
  }

  private sendSubmissions(reply: FastifyReply, batches: AsyncIterable<Submission[]>): FastifyReply {
    return sendWholeList(reply, this.linkAll(batches), (total) => ({ total }));
  }
}
