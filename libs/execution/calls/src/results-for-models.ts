import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { runPaced } from '#platform/process';
import { Blobs } from '#platform/storage';
import { Catalog, type CatalogTool } from '#execution/catalog';
import { MIB, type Artifact, type Call, type RefusedCall } from '#shared/contracts';
import {
  detectImageType,
  renderResult,
  type Image,
  type RenderedResult,
  type RenderOptions,
} from '#shared/dialects';
import { isTransient } from './transient-errors.js';

/** Anthropic takes 5 MB of base64 for an image, and Gemini 20 MB for a request. */
const MAX_IMAGE_BYTES = 3.5 * MIB;
const MAX_TOTAL_BYTES = 10 * MIB;
const MAX_IMAGES = 20;

/** A call's id and result must reach the model even when the extras cannot be read. */
export function ignoreTransient(error: unknown): undefined {
  if (!isTransient(error)) throw error;
}

export const isImage = ({ contentType, size }: Artifact): boolean =>
  /^image\/(png|jpeg|webp)/.test(contentType) && size <= MAX_IMAGE_BYTES;

/** Results for models: what `renderResult` needs from the stores. The caller must have the right to the calls. */
@Injectable()
export class ResultsForModels {
  constructor(
    private readonly catalog: Catalog,
    private readonly blobs: Blobs,
  ) {}

  async findTool(tenantId: string, { tool }: Call | RefusedCall): Promise<CatalogTool | undefined> {
    return (await this.catalog.forTenant(tenantId).catch(ignoreTransient))?.find(tool);
  }

  async render(
    tenantId: string,
    call: Call | RefusedCall,
    options: RenderOptions = {},
  ): Promise<RenderedResult> {
    const binding = (await this.findTool(tenantId, call))?.binding;
    return runPaced(tenantId, () => renderResult(call, { ...options, binding }));
  }

  /** The first images that fit in one request to a model, by artifact id. */
  async loadImages(tenantId: string, artifacts: Artifact[]): Promise<Map<string, Image>> {
    const images = new Map<string, Image>();
    let room = MAX_TOTAL_BYTES;
    for (const artifact of artifacts.filter(isImage).slice(0, MAX_IMAGES)) {
      room -= artifact.size;
      if (room < 0) break;
      const bytes = await buffer(this.blobs.read(tenantId, artifact));
      const mediaType = detectImageType(bytes);
      if (mediaType)
        images.set(artifact.id, { name: artifact.name, mediaType, base64: bytes.toString('base64') });
    }
    return images;
  }
}
