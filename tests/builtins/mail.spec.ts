import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ImapFlow } from 'imapflow';
import PostalMime from 'postal-mime';
import type { Api } from '../support/api.js';
import { makeCertificate } from '../support/certificate.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { hasDovecot, PASSWORD, startDovecot, startSmtp } from './mail-servers.js';

const certificate = makeCertificate();
const letter = { action: 'send', to: 'Bo <bo@example.org>', subject: 'Hello', body: 'Hi there' };

async function setAccount(api: Api, account: object, hosts = ['127.0.0.1']) {
  const value = JSON.stringify({
    address: 'ann@example.org',
    password: PASSWORD,
    ca: certificate.cert,
    ...account,
  });
  await api.ok('PUT', '/v1/secrets/MAIL_ACCOUNT', { value, hosts });
}

test('it names the secret that it needs, and takes no password as an argument', async () => {
  const api = await Stack.shared().tenant();
  expect((await api.get('/v1/tools?q=gmail')).items[0].unavailable).toContain(
    'skillyard secret set MAIL_ACCOUNT',
  );
  await expect(api.call('gmail', letter)).rejects.toThrow('skillyard secret set MAIL_ACCOUNT');
  expect((await api.ok('PUT', '/v1/secrets/MAIL_ACCOUNT', { value: 'hunter2' })).hosts).toEqual([
    '127.0.0.1:1',
  ]);
  expect((await api.call('gmail', letter)).output).toContain('it is not JSON');
  await expect(api.call('gmail', { ...letter, password: 'x' })).rejects.toThrow(
    'password: is not a known argument',
  );
});

test('SMTP alone is enough to send, and line breaks never become headers', async () => {
  const api = await Stack.shared().tenant();
  const smtp = await startSmtp({ ...certificate, secure: true });
  await setAccount(api, { smtp: `smtps://${smtp.host}` });
  await api.ok('PUT', '/v1/files/report.csv', 'a,b');
  const call = await api.call('gmail', {
    ...letter,
    subject: 'Grüße\r\nBcc: cy@example.org',
    attachments: '/data/report.csv',
  });
  expect(call.output).toBe('Sent to bo@example.org.');
  const sent = await PostalMime.parse(smtp.received[0]!.raw, { attachmentEncoding: 'utf8' });
  expect(sent).toMatchObject({
    subject: 'Grüße Bcc: cy@example.org',
    attachments: [{ filename: 'report.csv', content: 'a,b' }],
  });
  await api.get('/v1/audit/checkpoint');
  expect((await api.get(`/v1/audit?callId=${call.id}&action=file.read`)).items).toMatchObject([
    { details: { path: '/data/report.csv' } },
  ]);

  const failure = async (args: object, key = api) => (await key.call('gmail', { ...letter, ...args })).error;
  expect((await failure({ to: 'bo@example.org\r\nBcc: cy@example.org' })).code).toBe('invalid_arguments');
  expect((await failure({ attachments: ['report.csv'] }, await api.withKey({}))).code).toBe(
    'tier_not_allowed',
  );
  const { artifacts } = await api.call('shell', { command: "seq 3000; printf '\\351'" });
  expect((await failure({ attachments: [artifacts[0].id] })).message).toContain('only part of a result');
  expect(smtp.received.map(({ to }) => to)).toEqual([['bo@example.org']]);
  expect((await failure({ cc: 'nobody@example.org' })).message).toBe(
    'Sent to bo@example.org. The server refused nobody@example.org.',
  );
  expect((await failure({ action: 'inbox' })).message).toContain('needs "imap"');
});

test("P8: an http_request's output is attached without its status line", async () => {
  const api = await Stack.shared().tenant();
  const rows = 'a,b\n'.repeat(5000);
  const server = await startUpstream((_, response) => response.end(rows));
  const smtp = await startSmtp(certificate);
  await setAccount(api, { smtp: `smtp://${smtp.host}` });
  const { artifacts } = await api.call('http_request', { url: server.url });
  await api.call('gmail', { ...letter, attachments: [artifacts[0].id] });
  const { attachments } = await PostalMime.parse(smtp.received[0]!.raw, { attachmentEncoding: 'utf8' });
  expect(attachments[0]!.content).toBe(rows);
});

test.each([
  ['rows', '* 1 FETCH (UID 1)\r\n'.repeat(100), 'more messages than were asked for'],
  [
    'bytes',
    `* 1 FETCH (UID 1 BODY[] {${1 << 20}}\r\n${'x'.repeat(1 << 20)})\r\n`,
    'The mail server sent over',
  ],
  [
    'subjects',
    `* 1 FETCH (ENVELOPE (BODY[] {${1 << 20}}\r\n${'x'.repeat(1 << 20)}))\r\n`,
    'sent headers of over',
  ],
  ['quoted subjects', `* 1 FETCH (ENVELOPE (NIL "${'x'.repeat(1 << 20)}"))\r\n`, 'sent headers of over'],
])('P5: an IMAP server that sends endless %s fails the call', async (_, row, cause) => {
  const server = createServer((socket) => {
    socket.on('error', () => undefined).write('* PREAUTH [CAPABILITY IMAP4rev1] Ready\r\n');
    createInterface(socket)
      .on('error', () => undefined)
      .on('line', (line) => {
        if (!line.includes('FETCH')) return socket.write(`* 1 EXISTS\r\n${line.split(' ')[0]} OK Done\r\n`);
        return new Readable({
          read() {
            this.push(row);
          },
        }).pipe(socket);
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = await Stack.shared().tenant();
  const imap = `imap://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await setAccount(api, { imap, smtp: 'smtp://127.0.0.1', allowPlaintext: true });
  expect((await api.call('gmail', { action: 'inbox' })).error.message).toContain(cause);
  server.close();
});

test.each([
  ['a range', '* 20000000 EXISTS\r\n* ESEARCH UID ALL 1:16777216\r\n'],
  ['lines', `* SEARCH${' 1234567'.repeat(100_000)}\r\n`.repeat(12)],
])('P5: an IMAP search that matches too much, as %s, fails the call', async (_, rows) => {
  const server = createServer((socket) => {
    socket.on('error', () => undefined).write('* PREAUTH [CAPABILITY IMAP4rev1] Ready\r\n');
    createInterface(socket)
      .on('error', () => undefined)
      .on('line', (line) =>
        socket.write(`${line.includes('SEARCH') ? rows : '* 1 EXISTS\r\n'}${line.split(' ')[0]} OK Done\r\n`),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = await Stack.shared().tenant();
  const imap = `imap://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await setAccount(api, { imap, smtp: 'smtp://127.0.0.1', allowPlaintext: true });
  expect((await api.call('gmail', { action: 'search', query: 'a' })).error.message).toContain(
    'too many messages',
  );
  server.close();
});

/** A tenant whose IMAP server holds one message, and answers a FETCH with `answer`'s rows. */
async function tenantWithImap(answer: (command: string) => string) {
  const server = createServer((socket) => {
    socket.on('error', () => undefined).write('* PREAUTH [CAPABILITY IMAP4rev1] Ready\r\n');
    createInterface(socket)
      .on('error', () => undefined)
      .on('line', (line) =>
        socket.write(
          `${line.includes('FETCH') ? answer(line) : '* 1 EXISTS'}\r\n${line.split(' ')[0]} OK Done\r\n`,
        ),
      );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const api = await Stack.shared().tenant();
  const imap = `imap://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await setAccount(api, { imap, allowPlaintext: true });
  return api;
}

const SUMMARY_ROW = `* 1 FETCH (UID 7 FLAGS () RFC822.SIZE 200 ENVELOPE (NIL "Hello"${' NIL'.repeat(8)}))`;

test('P8: a change of flags that arrives during a listing is no message', async () => {
  const api = await tenantWithImap(() => `* 1 FETCH (FLAGS (\\Seen))\r\n${SUMMARY_ROW}`);
  expect((await api.call('gmail', { action: 'inbox' })).data.messages).toMatchObject([
    { id: '7', subject: 'Hello' },
  ]);
});

test('P8: a message whose content is gone, or stops inside an attachment, does not read as whole', async () => {
  let content = 'NIL';
  const api = await tenantWithImap((command) =>
    command.includes('BODY.PEEK') ? `* 1 FETCH (UID 7 BODY[]<0> ${content})` : SUMMARY_ROW,
  );
  const read = (source?: string) => {
    if (source !== undefined) content = `{${source.length}}\r\n${source}`;
    return api.call('gmail', { action: 'read', email_id: 7 });
  };
  const start =
    'Content-Type: multipart/mixed; boundary="b"\r\n\r\n--b\r\nContent-Type: application/pdf\r\nContent-Transfer-Encoding: base64\r\n\r\naGVsbG';
  const [gone, cut, whole] = [await read(), await read(start), await read(`${start}8=\r\n--b--\r\n`)];
  expect({ gone, cut, whole }).toMatchObject({
    gone: { error: { code: 'not_found' } },
    cut: {
      truncated: true,
      output: expect.stringContaining('stops before its end'),
      data: { truncatedFields: ['attachments', 'text'] },
    },
    whole: { truncated: false, data: { attachments: [{ size: 5 }] } },
  });
});

test.each(['smtp', 'smtps'])('P5: an %s server that replies without end fails the call', async (scheme) => {
  const flood = (socket: Socket) => {
    socket.on('error', () => undefined).write('220 Ready\r\n');
    socket.once('data', () => {
      socket.write('250-x\r\n250 ');
      new Readable({
        read() {
          this.push(`${'x'.repeat(900_000)}\r\n250-x\r\n250 `);
        },
      }).pipe(socket);
    });
  };
  const server = scheme === 'smtp' ? createServer(flood) : createTlsServer(certificate, flood);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = await Stack.shared().tenant();
  const smtp = `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await setAccount(api, { smtp, allowPlaintext: true, ca: certificate.cert });
  const { error } = await api.call('gmail', { action: 'send', to: 'a@b.test', body: 'Hello' });
  expect(error.message).toContain('sent over');
  server.close();
});

test('the password goes only to a bound, verified and encrypted server, and is never shown', async () => {
  const api = await Stack.shared().tenant();
  const [tls, plain] = [
    await startSmtp(certificate),
    await startSmtp({ disabledCommands: ['STARTTLS'], allowInsecureAuth: true }),
  ];
  const outcome = async (account: object, hosts?: string[]) => {
    await setAccount(api, { smtp: `smtp://${tls.host}`, ...account }, hosts);
    return (await api.call('gmail', letter)).output;
  };
  expect(await outcome({}, ['example.org'])).toContain('is not bound');
  expect(await outcome({ ca: undefined })).toContain('self-signed');
  expect(await outcome({ smtp: `smtp://${plain.host}` })).toContain('STARTTLS');
  expect(await outcome({ password: 'wrong-one' })).toContain('Bad password [secret]');
  expect([tls.received, plain.received]).toEqual([[], []]);
  expect(await outcome({ smtp: `smtp://${plain.host}`, allowPlaintext: true })).toContain('Sent');
});

describeIf(hasDovecot, 'Dovecot 2.3 is not installed, or this is not root')('with Dovecot', () => {
  let dovecot: Awaited<ReturnType<typeof startDovecot>>;
  beforeAll(async () => {
    dovecot = await startDovecot(certificate);
    const auth = { user: 'ann@example.org', pass: PASSWORD };
    const client = new ImapFlow({
      host: '127.0.0.1',
      port: dovecot.port,
      secure: false,
      doSTARTTLS: false,
      auth,
      logger: false,
    });
    await client.connect();
    const plan = `From: Bo <bo@example.org>\nReply-To: team@example.org\nSubject: =?utf-8?q?Caf=C3=A9_plan?=\nMessage-ID: <2@example.org>
References: <1@example.org>\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable\n\n<p>The budget is =A3<b>5</b></p>\n--b
Content-Disposition: attachment; filename=plan.txt\nContent-Transfer-Encoding: base64\n\nc3RlcHM=\n--b--\n`;
    for (const raw of [plan, 'From: cy@example.org\nSubject: Lunch\n\nNo budget.\n'])
      await client.append('INBOX', raw.replaceAll('\n', '\r\n'));
    await client.mailboxCreate('Files');
    const file = '--b\r\nContent-Disposition: attachment; filename=a.txt\r\n\r\na\r\n';
    await client.append(
      'Files',
      `Content-Type: multipart/mixed; boundary=b\r\n\r\n${file.repeat(22)}--b--\r\n`,
    );
    await client.append('Files', `Subject: Long\r\n\r\n${'A line of text.\r\n'.repeat(60_000)}`);
    const named = file.replace('a.txt', `${'n'.repeat(195)}${PASSWORD}`);
    await client.append('Files', `Content-Type: multipart/mixed; boundary=b\r\n\r\n${named}--b--\r\n`);
    await client.mailboxCreate('Old');
    await client.append(
      'Old',
      Buffer.from('Content-Type: text/plain; charset=utf-8\r\n\r\ncafé\r\n', 'latin1'),
    );
    await client.logout();
  });
  afterAll(() => dovecot.stop());

  test('inbox, search, read and a threaded reply that passes on an artifact', async () => {
    const api = await Stack.shared().tenant();
    const smtp = await startSmtp(certificate);
    await setAccount(api, { smtp: `smtp://${smtp.host}`, imap: `imaps://127.0.0.1:${dovecot.tlsPort}` });
    const subjects = async (args: object) =>
      (await api.call('gmail', args)).data.messages.map(({ subject }: any) => subject);
    expect(await subjects({ action: 'inbox' })).toEqual(['Lunch', 'Café plan']);
    expect(await subjects({ action: 'search', query: 'budget from:bo café' })).toEqual(['Café plan']);
    for (const [query, found] of Object.entries({
      '-from:bo': ['Lunch'],
      'budget -lunch': ['Café plan'],
      'after:2020/1/1 newer_than:7d': ['Lunch', 'Café plan'],
      'before:2020-01-01': [],
      '-older_than:1y from:cy': ['Lunch'],
      '"has:attachment"': [],
    }))
      expect([query, await subjects({ action: 'search', query })]).toEqual([query, found]);
    for (const query of ['has:attachment', 'after:2026/02/30', 'newer_than:7', 'from:bo OR from:cy'])
      expect((await api.call('gmail', { action: 'search', query })).error.code).toBe('invalid_arguments');
    expect(await subjects({ action: 'search', query: 'a"\r\nx LOGOUT' })).toEqual([]);

    const { output, artifacts } = await api.call('gmail', { action: 'read', email_id: '1' });
    expect(output).toContain('The budget is £5');
    expect(await subjects({ action: 'search', query: 'is:unread' })).toEqual(['Lunch']);
    expect((await api.call('gmail', { action: 'read', email_id: 9 })).error.code).toBe('not_found');

    const reply = { action: 'reply', email_id: 1, body: 'Agreed', attachments: [artifacts[0].url] };
    expect((await api.call('gmail', reply, { user: 'bob' })).error.code).toBe('not_found');
    await api.call('gmail', reply);
    expect(smtp.received).toMatchObject([{ to: ['team@example.org'], secure: true }]);
    expect(await PostalMime.parse(smtp.received[0]!.raw, { attachmentEncoding: 'utf8' })).toMatchObject({
      subject: 'Re: Café plan',
      inReplyTo: '<2@example.org>',
      references: '<1@example.org> <2@example.org>',
      attachments: [{ filename: 'plan.txt', content: 'steps' }],
    });
  });

  test('P8: read says that it could not decode some text', async () => {
    const api = await Stack.shared().tenant();
    await setAccount(api, { imap: `imaps://127.0.0.1:${dovecot.tlsPort}` });
    expect(await api.call('gmail', { action: 'read', folder: 'Old', email_id: 1 })).toMatchObject({
      output: expect.stringContaining('could not be decoded'),
      truncated: true,
      data: { truncatedFields: ['text'] },
    });
  });

  test('read takes a message that is larger than headers may be', async () => {
    const api = await Stack.shared().tenant();
    await setAccount(api, { imap: `imaps://127.0.0.1:${dovecot.tlsPort}` });
    expect(await api.call('gmail', { action: 'read', folder: 'Files', email_id: 2 })).toMatchObject({
      status: 'succeeded',
      output: expect.stringContaining('A line of text.'),
    });
  });

  test("P6: an attachment's name is masked before it is cut", async () => {
    const api = await Stack.shared().tenant();
    await setAccount(api, { imap: `imaps://127.0.0.1:${dovecot.tlsPort}` });
    const { data } = await api.call('gmail', { action: 'read', folder: 'Files', email_id: 3 });
    expect(data.attachments).toMatchObject([{ name: `${'n'.repeat(195)}[secr` }]);
  });

  test('P8: read says that it left attachments out', async () => {
    const api = await Stack.shared().tenant();
    await setAccount(api, { imap: `imaps://127.0.0.1:${dovecot.tlsPort}` });
    expect(await api.call('gmail', { action: 'read', folder: 'Files', email_id: 1 })).toMatchObject({
      output: expect.stringContaining('[2 more attachments are left out.]'),
      data: { truncatedFields: ['attachments'] },
    });
  });

  test('over STARTTLS: an empty mailbox is empty, and a bad login, certificate or folder fails', async () => {
    const api = await Stack.shared().tenant();
    const inbox = async (account: object, args = {}) => {
      await setAccount(api, {
        address: 'new@example.org',
        imap: `imap://127.0.0.1:${dovecot.port}`,
        ...account,
      });
      return (await api.call('gmail', { action: 'inbox', ...args })).output;
    };
    expect(await inbox({})).toBe('No messages.');
    expect(await inbox({}, { folder: 'Nowhere' })).toContain("Mailbox doesn't exist");
    expect(await inbox({ ca: undefined })).toContain('self-signed');
    expect(await inbox({ password: 'wrong-one' })).toContain('Authentication failed');
  });
});
