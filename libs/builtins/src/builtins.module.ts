import { Module, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { CallsModule, Runtimes } from '#calls';
import { Catalog, CatalogModule } from '#catalog';
import { EgressModule } from '#egress';
import type { BuiltinClass } from './builtin.js';
import { CalculateTool } from './basics/calculate.js';
import { DatetimeTool } from './basics/datetime.js';
import { EchoTool } from './basics/echo.js';
import { HttpRequestTool } from './web/http-request.js';

/** A built-in is one file and one line here. */
export const BUILTINS: BuiltinClass[] = [
  // Basics
  CalculateTool,
  DatetimeTool,
  EchoTool,
  // Web
  HttpRequestTool,
];

/** Lists the built-ins without making them: for the gateway. */
@Module({ imports: [CatalogModule] })
export class BuiltinCatalogModule {
  constructor(catalog: Catalog) {
    for (const { tool } of BUILTINS) catalog.addBuiltin(tool);
  }
}

/** Lists and runs them: for workers. */
@Module({
  imports: [BuiltinCatalogModule, CallsModule, EgressModule],
  providers: BUILTINS,
})
export class BuiltinsModule implements OnModuleInit {
  constructor(
    private readonly moduleRef: ModuleRef,
    private readonly runtimes: Runtimes,
  ) {}

  onModuleInit(): void {
    for (const builtin of BUILTINS)
      this.runtimes.register(builtin.tool.binding.runtime, this.moduleRef.get(builtin));
  }
}
