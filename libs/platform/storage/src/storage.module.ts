import { Module } from '@nestjs/common';
import { ArtifactQuota } from './artifact-quota.js';
import { Blobs } from './blobs.js';
import { ObjectCache } from './object-cache.js';
import { Objects } from './objects.js';

@Module({ providers: [ArtifactQuota, Blobs, Objects, ObjectCache], exports: [Blobs, Objects, ObjectCache] })
export class StorageModule {}
