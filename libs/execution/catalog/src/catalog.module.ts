import { Module } from '@nestjs/common';
import { Catalog } from './catalog.js';
import { SkillStore } from './skill-store.js';
import { VersionModels } from './version-models.js';

@Module({ providers: [Catalog, SkillStore, VersionModels], exports: [Catalog, SkillStore] })
export class CatalogModule {}
