import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { KIB, MIB } from '#shared/contracts';

export interface Destination {
  /** A lower-case name or an address, without brackets. */
  host: string;
  port: number;
}

const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');

export function toDestination(url: URL): Destination {
  const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
  return { host, port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80) };
}

/** Reads `host:port`. */
export function parseAddress(address: string): Destination {
  const colon = address.lastIndexOf(':');
  const host = address.slice(0, colon).replace(/^\[|\]$|\.$/g, '');
  return { host: host.toLowerCase(), port: Number(address.slice(colon + 1)) };
}

/** `host:port`, whatever the port. */
export const formatAddress = ({ host, port }: Destination): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** `host`, or `host:port` when the port is not one of the web's two. */
export function formatDestination({ host, port }: Destination): string {
  return formatAddress({ host, port }).replace(/:(80|443)$/, '');
}

/** IPv6 forms that wrap IPv4 (NAT64, 6to4, Teredo) are not public. A mapped address is judged as IPv4. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_UNICAST));
}

/** Wider than `net.isIP`, since an IPv4 address may be written in octal, in hexadecimal or as one number. */
const ADDRESS_SHAPE = /:|^(?:(?:0x[\da-f]+|\d+)(?:\.|$)){1,4}$/i;

/** The library throws and catches an error for each name, which is slow. */
const isAddress = (text: string): boolean => ADDRESS_SHAPE.test(text) && ipaddr.isValid(text);

function splitPattern(pattern: string): { wanted: string; wantedPort?: number } {
  const [, name = pattern, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(pattern) ?? [];
  return {
    wanted: name.toLowerCase().replace(/^\[|\]$|\.$/g, ''),
    wantedPort: port ? Number(port) : undefined,
  };
}

type Address = ReturnType<typeof ipaddr.process>;
/** `address` is the destination's host, if that is an address. */
type HostMatcher = (destination: Destination, address?: Address) => boolean;

const toAddress = (host: string): Address | undefined => (isAddress(host) ? ipaddr.process(host) : undefined);

function compilePattern(pattern: string): HostMatcher {
  if (pattern.includes('/') && ipaddr.isValidCIDR(pattern)) {
    const range = ipaddr.parseCIDR(pattern);
    return (_, address) => address?.kind() === range[0].kind() && address.match(range);
  }
  const { wanted, wantedPort } = splitPattern(pattern);
  const wantedAddress = toAddress(wanted);
  const wantedText = wantedAddress?.toString();
  return ({ host, port }, address) => {
    if (wantedPort !== undefined && wantedPort !== port) return false;
    if (wanted.startsWith('*')) return wanted === '*' || host.endsWith(wanted.slice(1));
    if (!address || !wantedAddress) return wanted === host;
    // Comparing bits is quick, and only the text shows an IPv6 zone.
    return (
      address.kind() === wantedAddress.kind() &&
      address.match(wantedAddress, address.kind() === 'ipv4' ? 32 : 128) &&
      address.toString() === wantedText
    );
  };
}

const matchers = new LRUCache<string, HostMatcher>({
  maxSize: 16 * MIB,
  sizeCalculation: (_, pattern) => KIB + pattern.length,
  memoMethod: compilePattern,
});

/** A pattern is a host, `*.domain`, `*` or a range, each but the last with an optional port. */
export function matchesAnyHost(patterns: readonly string[], destination: Destination): boolean {
  const address = toAddress(destination.host);
  return patterns.some((pattern) => matchers.memo(pattern)(destination, address));
}

function findPatternFault(pattern: string): string | undefined {
  if (pattern.includes('/')) return ipaddr.isValidCIDR(pattern) ? undefined : 'is not an address range';
  const { wanted, wantedPort = 1 } = splitPattern(pattern);
  if (wantedPort < 1 || wantedPort > 65_535) return 'has a port outside 1 to 65535';
  return /:|^[\d.]+$/.test(wanted) && !ipaddr.isValid(wanted) ? 'is not an address' : undefined;
}

/** Warnings for the patterns that no destination can fit. `where` is their setting. */
export function checkHostPatterns(where: string, patterns: readonly string[] = []): string[] {
  return patterns.flatMap((pattern) => {
    const fault = findPatternFault(pattern);
    return fault ? `${where}: "${pattern}" ${fault}, so it matches no host.` : [];
  });
}
