import { Module } from '@nestjs/common';
import { CatalogModule } from '#catalog';
import { Installer } from './installer.js';

@Module({ imports: [CatalogModule], providers: [Installer], exports: [Installer] })
export class AuthoringModule {}
