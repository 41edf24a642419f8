import { Module } from '@nestjs/common';
import { AuthoringModule } from '#features/authoring';
import { CatalogModule } from '#execution/catalog';
import { Config } from '#platform/config';
import { EgressModule, Gate } from '#platform/egress';
import { KeyringModule } from '#platform/keyring';
import { InstallTokens } from './install-tokens.js';
import { Marketplace } from './marketplace.js';
import { WithdrawnVersionPoller } from './withdrawn-version-poller.js';
import { Pins } from './pins.js';
import { BuiltinRegistry } from './registry/builtin-registry.js';
import { ExampleSeeder } from './registry/examples.js';
import { ExternalRegistry } from './registry/external-registry.js';
import { Publishing } from './registry/publishing.js';
import { Registry } from './registry/registry.js';

@Module({
  imports: [AuthoringModule, CatalogModule, EgressModule, KeyringModule],
  providers: [
    BuiltinRegistry,
    ExampleSeeder,
    InstallTokens,
    Marketplace,
    WithdrawnVersionPoller,
    Pins,
    Publishing,
    {
      provide: Registry,
      inject: [Config, Gate, BuiltinRegistry],
      useFactory: (config: Config, gate: Gate, builtin: BuiltinRegistry): Registry =>
        config.registryUrl ? new ExternalRegistry(config.registryUrl, config, gate) : builtin,
    },
  ],
  exports: [BuiltinRegistry, Marketplace, Pins, Publishing, Registry],
})
export class MarketplaceModule {}
