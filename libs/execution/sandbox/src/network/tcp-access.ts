import { isIP, type Socket } from 'node:net';
import { errorMessage, Problem } from '#shared/contracts';
import {
  formatAddress,
  formatDestination,
  matchesAnyHost,
  parseAddress,
  type Destination,
  type EgressRights,
  type Gate,
} from '#platform/egress';
import type { BlockedRequests } from './blocked-requests.js';

const WEB_PORTS = [80, 443];
/** A sandbox resolves `localhost` itself, so the guest cannot tell which of these a program wrote. */
const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '::1'];

class NotGranted extends Problem {}

export interface TcpRoute {
  kind: 'tcp';
  destination: Destination;
  socket: Socket;
}

/** What a sandbox may open with an ordinary socket, during one use. */
export class TcpAccess {
  private readonly granted: readonly string[];
  /** A call's and a skill's hosts are for the web. Policy has already decided which addresses are granted. */
  private readonly rights: EgressRights;

  constructor(
    private readonly gate: Gate,
    private readonly webRights: EgressRights,
    private readonly blocked: BlockedRequests,
  ) {
    this.granted = webRights.tcp ?? [];
    this.rights = { ...webRights, policyHosts: undefined, skillHosts: undefined };
  }

  get hasGrants(): boolean {
    return this.granted.length > 0;
  }

  /** A client that ignores proxy settings is led to the web proxy. Undefined after a refusal, which is recorded. */
  async open(asked: Destination): Promise<TcpRoute | { kind: 'web' } | undefined> {
    const hosts = LOOPBACK_NAMES.includes(asked.host) ? LOOPBACK_NAMES : [asked.host];
    const candidates = hosts.map((host) => ({ host, port: asked.port }));
    const granted = candidates.find((candidate) => matchesAnyHost(this.granted, candidate));
    const destination = granted ?? candidates[0] ?? asked;
    try {
      if (granted) return { kind: 'tcp', destination, socket: await this.gate.connect(granted, this.rights) };
      if (isIP(asked.host) || !WEB_PORTS.includes(asked.port)) throw this.notGranted(destination);
      await this.gate.check(asked, this.webRights);
      return { kind: 'web' };
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem('upstream_failed', errorMessage(error));
      this.blocked.add(destination, problem);
      return undefined;
    }
  }

  /** Whether this use may send and receive on a connection, which another use may have opened. */
  grants({ destination, socket }: TcpRoute): boolean {
    return (
      matchesAnyHost(this.granted, destination) &&
      this.gate.allows(destination, socket.remoteAddress ?? '0.0.0.0', this.rights)
    );
  }

  /** Whether this refused address only lacked a grant. */
  isUngranted(address: string): boolean {
    return this.blocked.get(address) instanceof NotGranted;
  }

  recordContact(destination: Destination): void {
    this.rights.onContact?.(formatDestination(destination));
  }

  recordBlocked(destination: Destination): void {
    this.blocked.add(destination, this.notGranted(destination));
  }

  /** A program that polled for a server of its own was refused only because the server had not started. */
  forgetLocalRefusal(port: number): void {
    this.blocked.remove({ host: '127.0.0.1', port });
  }

  refuseAll(): void {
    const message = 'TCP grants do not work in this sandbox: they need Linux 5.9 or later, and not gVisor.';
    for (const address of this.granted.slice(0, 1))
      this.blocked.add(parseAddress(address), new Problem('sandbox_unavailable', message));
  }

  private notGranted(destination: Destination): Problem {
    const address = formatAddress(destination);
    const rule = JSON.stringify({ tool: this.rights.tool ?? '*', tcp: [...this.granted, address] });
    return new NotGranted(
      'egress_refused',
      `This call may not open ${address}. This policy rule would let it: ${rule}`,
    );
  }
}
