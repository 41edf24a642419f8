import { isIP, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { Injectable, Module } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import { LRUCache } from 'lru-cache';
import { Agent, buildConnector, fetch, type Dispatcher, type RequestInit as UndiciInit } from 'undici';
import { Config } from '#platform/config';
import { errorMessage, Problem, parseUrl } from '#shared/contracts';
import { inSpan } from '#platform/telemetry';
import {
  toDestination,
  isPublicAddress,
  formatDestination,
  matchesAnyHost,
  type Destination,
} from './addresses.js';
import { paceSmallChunks } from './chunk-pacing.js';
import { NameLookups } from './name-lookups.js';
import { Network } from './network.js';
import { strictDecompression, withCheckedBody } from './replies.js';

const MAX_REDIRECTS = 5;
/** Not `deflate`, which servers frame in two ways. */
const ACCEPTED_ENCODINGS = 'gzip';

/** The destinations that a call may reach. */
export interface EgressRights {
  /** Tenants share neither connections nor turns at the resolver. */
  tenantId: string;
  /** If set, the only hosts that the call's policy allows. */
  policyHosts?: readonly string[];
  /** If set, the hosts that the call's skill was installed with. A destination must be in both lists. */
  skillHosts?: readonly string[];
  /** The tool's name, for a refusal that says which rule would open an address. */
  tool?: string;
  /** The `host:port` addresses that the call's sandbox may open with a socket. */
  tcp?: readonly string[];
  /** Non-public hosts that the operator granted to the call. */
  privateHosts?: readonly string[];
  /** Told of each destination that passed. */
  onContact?: (host: string) => void;
  /** Masks the call's secrets in what a request's span records. */
  mask?: (text: string) => string;
  /** The parent span of the requests, if that is not the active span. */
  traceparent?: string | null;
  signal?: AbortSignal;
}

/** A body that is streamed, and can be read again for a redirect or a retry. */
export interface Upload {
  size: number;
  read: () => AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface GateInit extends RequestInit {
  /** In place of `body`. */
  upload?: Upload;
  /** Fails a POST that gets a 301. Nothing was done, and the GET that would follow can succeed. */
  refusesMovedPost?: boolean;
  /** Adds credentials. Runs on a clean copy for each redirect, so credentials follow only where the callback allows. */
  addCredentials?: (url: URL, headers: Headers, redirectCount: number) => void;
}

/** Every outbound connection passes here: it resolves the name, checks the address, and dials that address. */
@Injectable()
export class Gate {
  // Pooled by checked address, so a kept connection never serves a request that may not reach that address.
  // Pooled by tenant, since a server may authenticate the connection itself, as NTLM does.
  private readonly agents = new LRUCache<string, Dispatcher>({
    max: 500,
    dispose: (agent) => void agent.close(),
  });
  private readonly lookups: NameLookups;

  constructor(
    private readonly config: Config,
    private readonly network: Network,
  ) {
    this.lookups = new NameLookups(network);
  }

  /** A plain TCP connection, for protocols other than HTTP. */
  async connect(destination: Destination, rights: EgressRights): Promise<Socket> {
    const addresses = await this.resolveAllowed(destination, rights);
    return this.dialAny(addresses, destination.port).catch((error: unknown) => {
      throw unreachable(destination, error);
    });
  }

  /** Refuses as `connect` would, without dialling. */
  async check(destination: Destination, rights: EgressRights): Promise<void> {
    await this.resolveAllowed(destination, { ...rights, onContact: undefined });
  }

  /** Whether a connection that was made to this address under other rights may serve these. */
  allows(destination: Destination, address: string, rights: EgressRights): boolean {
    return isHostListed(destination, rights) && this.isAddressAllowed(destination, address, rights);
  }

  /** Like `fetch`, with every redirect checked again. A stream as `body` cannot follow a redirect. */
  async fetch(
    target: string | URL,
    { addCredentials, refusesMovedPost, ...init }: GateInit,
    rights: EgressRights,
  ): Promise<Response> {
    let url = parseWebUrl(target);
    let { method = 'GET', body, upload } = init;
    const headers = new Headers(init.headers);
    // `fetch` counts the body itself, and hangs if it is given a smaller length.
    headers.delete('content-length');
    // Headers that were copied from a browser ask for encodings that are limited or refused here.
    const asked = headers.get('accept-encoding');
    if (asked === null ? !headers.has('range') : /\b(br|zstd)\b/i.test(asked))
      headers.set('accept-encoding', ACCEPTED_ENCODINGS);
    const signal = AbortSignal.any([init.signal, rights.signal].filter((source) => source != null));
    for (let redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
      const outgoingRequest = { url: new URL(url), headers: new Headers(headers) };
      addCredentials?.(outgoingRequest.url, outgoingRequest.headers, redirectCount);
      const response = await this.send(
        outgoingRequest.url,
        { ...init, method, body, upload, headers: outgoingRequest.headers, signal },
        rights,
      );
      const location =
        [301, 302, 303, 307, 308].includes(response.status) && response.headers.get('location');
      if (!location || init.redirect === 'manual') return response;
      await response.body?.cancel();
      if (init.redirect === 'error' || (refusesMovedPost && response.status === 301 && method === 'POST'))
        throw new Problem(
          'upstream_failed',
          `${url.host} redirected the request. Give the address that it leads to.`,
        );
      const nextUrl = parseWebUrl(location, url);
      if (nextUrl.origin !== url.origin) for (const name of ['authorization', 'cookie']) headers.delete(name);
      if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
        [method, body, upload] = ['GET', undefined, undefined];
        for (const name of ['content-type', 'content-disposition']) headers.delete(name);
      }
      url = nextUrl;
    }
    throw new Problem('upstream_failed', `${url.host} redirected too many times.`);
  }

  private async send(url: URL, init: GateInit, rights: EgressRights): Promise<Response> {
    // `fetch` would refuse it with a message that quotes the whole address, secrets included.
    if (url.username || url.password)
      throw new Problem(
        'egress_refused',
        'An address cannot hold a user or password. Send them in a header.',
      );
    const destination = toDestination(url);
    const agent = this.getAgent(rights.tenantId, await this.resolveAllowed(destination, rights));
    const { mask = String } = rights;
    const method = mask(init.method ?? 'GET');
    const attributes = {
      'http.request.method': method,
      'server.address': mask(destination.host),
      'server.port': destination.port,
    };
    return inSpan(
      method,
      { kind: SpanKind.CLIENT, attributes, traceparent: rights.traceparent },
      async (span) => {
        try {
          const response = await fetch(url, {
            ...(init as UndiciInit),
            redirect: 'manual',
            duplex: 'half',
            ...buildDispatchOptions(agent, init),
          });
          span.setAttribute('http.response.status_code', response.status);
          return withCheckedBody(rights.tenantId, response, destination, init.signal);
        } catch (error) {
          init.signal?.throwIfAborted();
          throw unreachable(destination, (error as Error).cause ?? error);
        }
      },
    );
  }

  /** The addresses that may be dialled for a destination. */
  private async resolveAllowed(destination: Destination, rights: EgressRights): Promise<string[]> {
    const { host } = destination;
    const label = formatDestination(destination);
    rights.signal?.throwIfAborted();
    if (!isHostListed(destination, rights)) {
      throw new Problem('egress_refused', `${label} is not among the hosts that this call may reach.`);
    }
    const addresses = isIP(host)
      ? [host]
      : await this.lookups.resolve(rights.tenantId, host, rights.signal).catch((error: unknown) => {
          rights.signal?.throwIfAborted();
          throw error instanceof Problem ? error : unreachable(destination, error);
        });
    const allowedAddresses = addresses.filter((address) =>
      this.isAddressAllowed(destination, address, rights),
    );
    if (allowedAddresses.length === 0) {
      throw new Problem(
        'egress_refused',
        `${label} is not a public address. The operator can open it with SKILLYARD_EGRESS_ALLOW=${label}.`,
      );
    }
    rights.onContact?.(label);
    return allowedAddresses;
  }

  private isAddressAllowed(
    destination: Destination,
    address: string,
    { privateHosts = [] }: EgressRights,
  ): boolean {
    const openedHosts = [...this.config.egressAllow, ...privateHosts];
    return (
      matchesAnyHost(openedHosts, destination) ||
      isPublicAddress(address) ||
      matchesAnyHost(openedHosts, { ...destination, host: address })
    );
  }

  private async dialAny([address = '', ...others]: string[], port: number): Promise<Socket> {
    try {
      return await this.network.dial(address, port);
    } catch (error) {
      if (others.length === 0) throw error;
      return this.dialAny(others, port);
    }
  }

  private getAgent(tenantId: string, addresses: string[]): Dispatcher {
    const key = [tenantId, ...addresses.toSorted()].join();
    let agent = this.agents.get(key);
    if (!agent) {
      const startTls = buildConnector({});
      agent = new Agent({
        connect: (options, done) => {
          const isTls = options.protocol === 'https:';
          this.dialAny(addresses, Number(options.port) || (isTls ? 443 : 80)).then(
            (httpSocket) => (isTls ? startTls({ ...options, httpSocket }, done) : done(null, httpSocket)),
            (error: unknown) => done(error as Error, null),
          );
        },
      }).compose(paceSmallChunks(tenantId), ...strictDecompression);
      this.agents.set(key, agent);
    }
    return agent;
  }
}

function isHostListed(destination: Destination, { policyHosts, skillHosts }: EgressRights): boolean {
  return [policyHosts, skillHosts].every((hosts) => !hosts || matchesAnyHost(hosts, destination));
}

/** `fetch` keeps a copy of a streamed body in memory, so the body is added below it. */
function withUpload(upload: Upload): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    const headers = new Headers(options.headers as Record<string, string>);
    headers.set('content-length', String(upload.size));
    const body = Readable.from(upload.read(), { objectMode: false });
    return dispatch({ ...options, headers: Object.fromEntries(headers), body }, handler);
  };
}

/** HTTP lets a GET have a body, and search APIs rely on it. `fetch` does not, so it is told of a POST. */
function buildDispatchOptions(agent: Dispatcher, { method = 'GET', body, upload }: GateInit): UndiciInit {
  if (upload) return { dispatcher: agent.compose(withUpload(upload)) };
  if (body == null || method !== 'GET') return { dispatcher: agent };
  return {
    method: 'POST',
    dispatcher: agent.compose((dispatch) => (options, handler) => dispatch({ ...options, method }, handler)),
  };
}

function parseWebUrl(target: string | URL, base?: URL): URL {
  const url = parseUrl(String(target), base?.href);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new Problem('egress_refused', 'Only a full http:// or https:// address can be requested.');
}

function unreachable(destination: Destination, cause: unknown): Problem {
  return new Problem(
    'upstream_failed',
    `The request to ${formatDestination(destination)} failed: ${errorMessage(cause)}`,
  );
}

@Module({ providers: [Gate, Network], exports: [Gate] })
export class EgressModule {}
