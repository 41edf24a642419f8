import { Module } from '@nestjs/common';
import { Graph } from './graph.js';
import { Memories } from './memories.js';
import { Quota } from './quota.js';

@Module({ providers: [Graph, Memories, Quota], exports: [Graph, Memories] })
export class MemoryModule {}
