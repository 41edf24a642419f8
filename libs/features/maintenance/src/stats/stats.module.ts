import { Module, type OnApplicationBootstrap } from '@nestjs/common';
import { CatalogModule } from '#execution/catalog';
import { IdentityModule } from '#security/identity';
import { PolicyModule } from '#security/policy';
import { Lifecycle } from '#platform/process';
import { CallStats } from './call-stats.js';
import { LoadStats } from './load-stats.js';
import { QueueContents } from './queue-contents.js';
import { Rollup } from './rollup.js';

const ROLLUP_MS = 5000;

@Module({
  imports: [CatalogModule, IdentityModule, PolicyModule],
  providers: [CallStats, LoadStats, QueueContents, Rollup],
  exports: [CallStats, LoadStats, QueueContents],
})
export class StatsModule {}

/** Keeps the counts up to date: for workers. */
@Module({ providers: [Rollup] })
export class RollupModule implements OnApplicationBootstrap {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly rollup: Rollup,
  ) {}

  onApplicationBootstrap(): void {
    this.lifecycle.every(ROLLUP_MS, 'count calls', () => this.rollup.advanceAll(this.lifecycle.stopping));
  }
}
