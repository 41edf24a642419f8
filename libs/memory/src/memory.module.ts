import { Module } from '@nestjs/common';
import { Graph } from './graph.js';
import { Memories } from './memories.js';

@Module({ providers: [Graph, Memories], exports: [Graph, Memories] })
export class MemoryModule {}
