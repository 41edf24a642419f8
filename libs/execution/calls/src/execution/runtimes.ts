import { Injectable } from '@nestjs/common';
import { Problem, type Binding, type Lane } from '#shared/contracts';
import type { Runtime } from './runtime.js';

/** This process's runtimes, by the name that bindings use. Each registers itself while the process starts. */
@Injectable()
export class Runtimes {
  private readonly byName = new Map<string, Runtime>();

  private readonly holds = new Map<Lane, Promise<void>>();

  register(name: string, runtime: Runtime): void {
    if (this.byName.has(name)) throw new Error(`Two runtimes are named ${name}.`);
    this.byName.set(name, runtime);
  }

  forBinding({ runtime: name }: Binding): Runtime {
    const runtime = this.byName.get(name);
    if (!runtime) throw new Problem('tool_unavailable', `This worker has no runtime named ${name}.`);
    return runtime;
  }

  /** Keeps a lane's calls queued until `until` resolves, so that worker start-up does not count against their timeouts. */
  holdLane(lane: Lane, until: Promise<void>): void {
    this.holds.set(
      lane,
      until.then(() => void this.holds.delete(lane)),
    );
  }

  whenLaneOpens(lane: Lane): Promise<void> | undefined {
    return this.holds.get(lane);
  }

  /** The runtimes that cannot work here, each with its reason. */
  listUnavailable(): Record<string, string> {
    const reasons = [...this.byName].map(([name, runtime]) => [name, runtime.unavailable?.()]);
    return Object.fromEntries(reasons.filter(([, reason]) => reason)) as Record<string, string>;
  }
}
