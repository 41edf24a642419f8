import { Module } from '@nestjs/common';
import { StorageModule } from '#platform/storage';
import { Catalog } from './catalog.js';
import { SkillChanges } from './skill-changes.js';
import { SkillFiles } from './skill-files.js';
import { SkillStore } from './skill-store.js';
import { ParsedSkills } from './parsed-skills.js';

@Module({
  imports: [StorageModule],
  providers: [Catalog, SkillChanges, SkillFiles, SkillStore, ParsedSkills],
  exports: [Catalog, SkillChanges, SkillStore],
})
export class CatalogModule {}
