import type { Bundle } from '#shared/contracts';
import type { Skillyard } from '#shared/sdk';
import { VariableNames } from './variables.js';

/** What the sections share while a tenant is exported. */
export class ExportContext {
  readonly variables = new VariableNames();
  readonly warnings: string[] = [];
  /** Skills' folders and connectors' documents, by their paths from the tenant file. */
  readonly folders = new Map<string, Bundle>();
  readonly documents = new Map<string, Uint8Array>();

  constructor(
    readonly client: Skillyard,
    /** Skills' files go inside the tenant file, and not beside it. */
    readonly isInline: boolean,
  ) {}
}
