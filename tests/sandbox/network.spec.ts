import 'reflect-metadata';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpsServer, type Server as HttpsServer } from 'node:https';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { setDefaultCACertificates } from 'node:tls';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { loadConfig } from '#platform/config';
import { Gate, Network, type EgressRights } from '#platform/egress';
import { Output, NetworkAccessFactory, type Sandbox } from '#execution/sandbox';
import { chooseDriver } from '../../libs/execution/sandbox/src/drivers/choose-driver.js';
import { GuestBootstrap } from '../../libs/execution/sandbox/src/guest-bootstrap.js';
import { defaultLimits } from '../../libs/execution/sandbox/src/launcher.js';
import { CertificateAuthority } from '../../libs/execution/sandbox/src/network/certificate-authority.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { DRIVERS } from './drivers.js';

const VALUE = 'sk-live-4242';
const peers: Socket[] = [];
const ports = { echo: 0, count: 0, secure: 0 };
const counts: number[] = [];
const handshakes: (string | undefined)[][] = [];
/** The messages sent to /sink, and then the close code. */
const received: (string | number)[] = [];
let servers: Server[];

/** Every name and address is this machine, and port 443 is the secure server. */
class Loopback extends Network {
  override resolve = async (host: string) => [host === 'private.test' ? '127.0.0.2' : '127.0.0.1'];
  override dial = (_: string, port: number) => super.dial('127.0.0.1', port === 443 ? ports.secure : port);
}

beforeAll(async () => {
  const authority = new CertificateAuthority();
  setDefaultCACertificates([await authority.pem()]);
  const secure = createHttpsServer(
    { SNICallback: async (name, done) => done(null, await authority.contextFor('server', name)) },
    (_, response) => response.end('page'),
  );
  new WebSocketServer({ server: secure }).on('connection', (socket, { url }) => {
    if (url === '/sink') {
      socket.on('message', (message) => received.push(`${message}`));
      socket.on('close', (code) => received.push(code));
      return;
    }
    handshakes.push([url, socket.protocol]);
    socket.send(VALUE.slice(0, 5), { fin: false });
    socket.send(VALUE.slice(5));
    socket.on('message', (message) => socket.close(4000, `bye ${message}`));
  });
  const echo = createServer((socket) => peers.push(socket.on('error', () => undefined).pipe(socket)));
  const count = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => undefined).resume();
    socket.on('end', () => socket.end(String(counts[counts.push(socket.bytesRead) - 1])));
  });
  servers = [echo, count, secure];
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  [ports.echo, ports.count, ports.secure] = servers.map((server) => (server.address() as AddressInfo).port);
});
afterAll(() => {
  peers.forEach((peer) => peer.destroy());
  servers.forEach((server) => server.close());
  (servers[2] as HttpsServer).closeAllConnections();
});

/** Evaluates each request, with one connection that lasts. */
const RESIDENT = `
import json, os, socket
for line in open(3):
    try: result = eval(json.loads(line))
    except OSError as error: result = type(error).__name__
    os.write(4, json.dumps(result).encode() + b'\\n')`;

for (const [name, describe] of DRIVERS) {
  describe(name, () => {
    const config = loadConfig({ ...Stack.shared().env, SKILLYARD_SANDBOX: name });
    const authority = new CertificateAuthority();
    const proxy = new NetworkAccessFactory(config, new Gate(config, new Loopback()), authority);
    let sandbox: Sandbox;

    beforeAll(async () => {
      const driver = await chooseDriver(config, randomUUID(), randomUUID());
      await driver.prepare(new AbortController().signal);
      const owner = { tenantId: randomUUID(), user: null };
      const launch = { id: randomUUID(), owner, limits: defaultLimits(config) };
      sandbox = await new GuestBootstrap(await authority.pem()).start(driver, launch);
    });
    afterAll(() => sandbox.destroy());

    function newUse(rights: EgressRights = {}) {
      const contacted = new Set<string>();
      const network = proxy.open({ tool: 'shell', onContact: (host) => contacted.add(host), ...rights });
      const output = new Output(1 << 20);
      sandbox.attachUse({ network, output });
      const run = async (command: string | string[], env = {}) => {
        await sandbox.run({ ...(Array.isArray(command) ? { argv: command } : { python: command }), env });
        return output.text.trim();
      };
      const refusals = () => [...network.blocked.values()].map(({ message }) => message);
      return { network, run, refusals, contacted };
    }

    test('a socket reaches a granted address by name or number, and no other', async () => {
      const { echo, count } = ports;
      const tcp = [`db.test:${echo}`, `*.pool.test:${echo}`, `localhost:${echo}`, `private.test:${echo}`];
      const { run, refusals, contacted } = newUse({ tcp, policyHosts: [], skillHosts: [] });
      const printed = await run(`
import socket
for address in [('DB.test', ${echo}), ('a.pool.test', ${echo}), ('127.0.0.1', ${echo}), ('localhost', ${echo}),
                ('db.test', ${count}), ('other', ${echo}), ('192.0.2.1', ${echo}), ('private.test', ${echo})]:
    try:
        with socket.create_connection(address) as peer: peer.sendall(b'hi'); print(peer.recv(2).decode())
    except ConnectionRefusedError: print('refused')`);

      expect(printed.split('\n')).toEqual([...Array(4).fill('hi'), ...Array(4).fill('refused')]);
      expect([...contacted]).toEqual(
        ['db.test', 'a.pool.test', 'localhost'].map((host) => `${host}:${echo}`),
      );
      expect(refusals()).toEqual([
        expect.stringContaining(JSON.stringify({ tool: 'shell', tcp: [...tcp, `db.test:${count}`] })),
        expect.stringContaining(`may not open other:${echo}.`),
        expect.stringContaining(`may not open 192.0.2.1:${echo}.`),
        expect.stringContaining(`SKILLYARD_EGRESS_ALLOW=private.test:${echo}`),
      ]);
    });

    test("a program's own servers still work, and waiting for one leaves no refusal", async () => {
      const { run, refusals } = newUse();
      const printed = await run(`
import socket
print(socket.socket().connect_ex(('127.0.0.1', 8123)))
with socket.create_server(('', 8123)): print(socket.create_connection(('localhost', 8123)).getpeername()[1])
unix = socket.socket(socket.AF_UNIX); unix.bind('/tmp/s'); unix.listen(); socket.socket(socket.AF_UNIX).connect('/tmp/s')`);
      expect([printed, refusals()]).toEqual(['111\n8123', []]);
    });

    test('half a close, the last bytes before an exit, and a reset all come through', async () => {
      const { run } = newUse({ tcp: [`db.test:${ports.count}`, `db.test:${ports.echo}`] });
      counts.length = peers.length = 0;
      const running = run(`
import socket
peer = socket.create_connection(('db.test', ${ports.echo}))
try: peer.recv(1)
except ConnectionResetError: print('reset')
peer = socket.create_connection(('db.test', ${ports.count}))
peer.sendall(b'abc'); peer.shutdown(socket.SHUT_WR); print(peer.recv(9).decode())
socket.create_connection(('db.test', ${ports.count})).sendall(bytes(3_000_000))`);
      (await until(() => peers[0])).resetAndDestroy();
      expect(await running).toBe('reset\n3');
      sandbox.detachUse();
      await until(() => counts.length === 2);
      expect(counts).toEqual([3, 3_000_000]);
    });

    test('a WebSocket has its placeholder swapped in the handshake, and never gets the value', async () => {
      const { network, run, refusals } = newUse();
      const secret = {
        tenantId: 't',
        name: 'KEY',
        value: VALUE,
        hosts: ['api.test'],
        user: null,
        updatedAt: '',
      };
      const KEY = network.secrets.add(sandbox, { ...secret, inBody: false, expose: false });
      handshakes.length = 0;
      const client = `
const socket = new WebSocket('wss://api.test/feed?key=' + process.env.KEY, [process.env.KEY]);
socket.onmessage = ({ data }) => (console.log(socket.protocol, data), socket.send('now'));
socket.onclose = ({ code, reason }) => {
  console.log(code, reason);
  new WebSocket('wss://other.test/?key=' + process.env.KEY).onerror = () => console.log('refused');
};`;

      expect(await run(['node', '-e', client], { KEY })).toBe(`${KEY} ${KEY}\n4000 bye now\nrefused`);
      expect(handshakes).toEqual([[`/feed?key=${VALUE}`, VALUE]]);
      expect(refusals()).toEqual([expect.stringContaining('is not bound to other.test')]);
    });

    test('the messages that a program sends just before it closes a WebSocket all arrive', async () => {
      received.length = 0;
      const client = `
const socket = new WebSocket('wss://api.test/sink');
socket.onopen = () => {
  for (let n = 0; n < 200; n++) socket.send(String(n));
  socket.close(4001);
};`;
      await newUse().run(['node', '-e', client]);

      await until(() => typeof received.at(-1) === 'number');
      expect(received).toEqual([...Array.from({ length: 200 }, (_, n) => String(n)), 4001]);
    });

    test("a client that ignores the proxy gets the web, within the call's hosts", async () => {
      const { run, refusals } = newUse({ policyHosts: ['api.test'] });
      const command = 'for host in api other; do curl -s --noproxy "*" https://$host.test; echo " $?"; done';
      expect(await run(['bash', '-c', command])).toBe('page 0\n 7');
      expect(refusals()).toEqual([expect.stringContaining('other.test is not among the hosts')]);
    });

    test('a kept connection carries bytes only in a use that grants its address', async () => {
      const granted = { tcp: [`db.test:${ports.echo}`] };
      const ask = (code: string) => sandbox.requestResident({ argv: ['python3', '-c', RESIDENT] }, code);
      const open = `bool(peer := socket.create_connection(('db.test', ${ports.echo})))`;
      const talk = `peer.sendall(b'hi') or peer.recv(9).decode()`;
      newUse(granted);
      await ask(open);
      newUse(granted);
      expect(await ask(talk)).toMatch(/BrokenPipeError|ConnectionResetError/);

      sandbox.keepsConnections = true;
      await ask(open);
      expect(await ask(talk)).toBe('hi');
      sandbox.detachUse();
      peers.at(-1)!.write('news');
      newUse();
      expect(await ask(`peer.settimeout(0.1) or peer.recv(9).decode()`)).toBe('TimeoutError');
      const later = newUse(granted);
      expect(await ask(`peer.settimeout(None) or peer.recv(9).decode()`)).toBe('news');
      expect([await ask(talk), [...later.contacted]]).toEqual(['hi', granted.tcp]);

      const heard = peers.at(-1)!.bytesRead;
      const { refusals } = newUse();
      expect(await ask(talk)).toBe('ConnectionResetError');
      expect([peers.at(-1)!.bytesRead, refusals()]).toEqual([
        heard,
        [expect.stringContaining('may not open')],
      ]);
    });
  });
}
