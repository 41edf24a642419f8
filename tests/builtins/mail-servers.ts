import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { until } from '../support/until.js';
import type { makeCertificate } from '../support/certificate.js';

export const PASSWORD = 'open-sesame-42';

/** Its processes change user, which takes root. The configuration below is in the syntax of 2.3. */
export const hasDovecot =
  process.getuid?.() === 0 && /^2\.3\./.test(String(spawnSync('dovecot', ['--version']).stdout));

type Certificate = ReturnType<typeof makeCertificate>;

export async function startSmtp(options: object) {
  const received: { to: string[]; raw: string; secure: boolean }[] = [];
  const server = new SMTPServer({
    ...options,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ username, password }, _, done) =>
      password === PASSWORD ? done(null, { user: username }) : done(new Error(`Bad password ${password}`)),
    onRcptTo: ({ address }, _, done) =>
      done(address.startsWith('nobody') ? new Error('No such user') : undefined),
    async onData(stream, { envelope, secure }, done) {
      received.push({
        to: envelope.rcptTo.map(({ address }) => address),
        raw: String(await buffer(stream)),
        secure,
      });
      done();
    },
  }).on('error', () => undefined);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { host: `127.0.0.1:${(server.server.address() as AddressInfo).port}`, received };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function startDovecot({ key, cert }: Certificate) {
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-imap-'));
  mkdirSync(join(folder, 'mail'));
  for (const path of [folder, join(folder, 'mail')]) chmodSync(path, 0o777);
  const [port, tlsPort] = [await freePort(), await freePort()];
  const settings = `
    base_dir = ${folder}/run
    state_dir = ${folder}/state
    log_path = ${folder}/log
    protocols = imap
    listen = 127.0.0.1
    auth_failure_delay = 0
    ssl_cert = <${folder}/cert
    ssl_key = <${folder}/key
    mail_location = maildir:${folder}/mail/%n
    passdb {\n driver = static\n args = password=${PASSWORD} nodelay=y\n}
    userdb {\n driver = static\n args = uid=nobody gid=nogroup home=${folder}/mail\n}
    service imap-login {
      chroot =
      inet_listener imap {\n port = ${port}\n}
      inet_listener imaps {\n port = ${tlsPort}\n}
    }
    service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n}\n}
  `;
  for (const [name, text] of Object.entries({ key, cert, settings })) writeFileSync(join(folder, name), text);
  const child = spawn('dovecot', ['-F', '-c', join(folder, 'settings')], { stdio: 'inherit' });
  await until(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    return socket.destroy();
  });
  return {
    port,
    tlsPort,

    async stop() {
      child.kill();
      await once(child, 'exit');
      rmSync(folder, { recursive: true, maxRetries: 5 });
    },
  };
}
