import { Injectable } from '@nestjs/common';
import { Problem, type Binding } from '#contracts';
import type { Runtime } from './runtime.js';

/** This process's runtimes, by the name that bindings use. Each registers itself while the process starts. */
@Injectable()
export class Runtimes {
  private readonly byName = new Map<string, Runtime>();

  register(name: string, runtime: Runtime): void {
    if (this.byName.has(name)) throw new Error(`Two runtimes are named ${name}.`);
    this.byName.set(name, runtime);
  }

  of({ runtime: name }: Binding): Runtime {
    const runtime = this.byName.get(name);
    if (!runtime) throw new Problem('tool_unavailable', `This worker has no runtime named ${name}.`);
    return runtime;
  }

  /** The runtimes that cannot work here, each with its reason. */
  missing(): Record<string, string> {
    const reasons = [...this.byName].map(([name, runtime]) => [name, runtime.unavailable?.()]);
    return Object.fromEntries(reasons.filter(([, reason]) => reason)) as Record<string, string>;
  }
}
