import { Module } from '@nestjs/common';
import { Catalog } from './catalog.js';
import { SkillStore } from './skill-store.js';

@Module({ providers: [Catalog, SkillStore], exports: [Catalog, SkillStore] })
export class CatalogModule {}
