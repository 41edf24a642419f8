import { Module } from '@nestjs/common';
import { StorageModule } from '#platform/storage';
import { Catalog } from './catalog.js';
import { SkillFiles } from './skill-files.js';
import { SkillStore } from './skill-store.js';
import { ParsedSkills } from './parsed-skills.js';

@Module({
  imports: [StorageModule],
  providers: [Catalog, SkillFiles, SkillStore, ParsedSkills],
  exports: [Catalog, SkillStore],
})
export class CatalogModule {}
