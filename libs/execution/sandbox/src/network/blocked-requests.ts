import type { Problem } from '#shared/contracts';
import { formatDestination, type Destination } from '#platform/egress';

const MAX_BLOCKED = 20;

/** The first refused requests and connections of a use, by host. The code may have hidden them. */
export class BlockedRequests extends Map<string, Problem> {
  /** Whether a host could not be reached, so that trying later may help. */
  hasMetOutage = false;

  add(destination: Destination, problem: Problem): void {
    this.hasMetOutage ||= problem.code === 'upstream_failed';
    if (this.size < MAX_BLOCKED) this.set(formatDestination(destination), problem);
  }

  remove(destination: Destination): void {
    this.delete(formatDestination(destination));
  }
}
