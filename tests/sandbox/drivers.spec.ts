import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { python, shell, trustingTenant, underEachDriver } from './drivers.js';

/** Holds a lock for as long as it lives, so that another call can tell whether it does. */
const HOLD_LOCK = 'flock lock sh -c "touch started; exec sleep 100"';

underEachDriver((stack, driver) => {
  let admin: Api;
  beforeAll(async () => {
    admin = await trustingTenant(stack());
  });

  describe('commands', () => {
    test('an uploaded CSV becomes a chart that comes back as an artifact', async () => {
      await admin.ok('PUT', '/v1/files/in/sales.csv', 'month,total\nJan,3\nFeb,5\n');

      const call = await python(
        admin,
        `import pandas\npandas.read_csv('in/sales.csv').plot.bar().figure.savefig('out/chart.png')`,
      );

      expect(call).toMatchObject({
        status: 'succeeded',
        output: '',
        artifacts: [{ name: 'chart.png', contentType: 'image/png' }],
      });
      expect((await admin.send('GET', call.artifacts[0].url)).bytes.subarray(1, 4).toString()).toBe('PNG');
      expect(await shell(admin, 'tail -1 /data/in/sales.csv')).toMatchObject({
        output: '[exit 0]\nFeb,5\n',
        artifacts: [],
      });
    });

    test('a non-zero exit fails the call and keeps its output', async () => {
      expect(await shell(admin, 'echo out; echo err >&2; exit 3')).toMatchObject({
        status: 'failed',
        error: { code: 'nonzero_exit' },
        data: { exitCode: 3, stdout: 'out\n', stderr: 'err\n' },
      });
      const { data } = await python(admin, 'x = 1\n1 / 0');
      expect(data).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/line 2.*1 \/ 0.*ZeroDivisionError/s),
      });
      expect(data.stderr).not.toContain('skillyard');
    });

    test('a command may be longer than an argument can', async () => {
      expect((await shell(admin, `wc -c <<'END'\n${'😀$'.repeat(40_000)}\nEND`)).data.stdout).toBe(
        '200001\n',
      );
    });

    test('Python behaves like a program of its own', async () => {
      const code = `
import asyncio, atexit, multiprocessing, subprocess, threading, time
def double(n): return 2 * n
print(__name__, asyncio.run(asyncio.sleep(0, 'async')), subprocess.run(['false']).returncode)
with multiprocessing.get_context('fork').Pool(1) as pool: print(pool.map(double, [2]))
atexit.register(print, 'exit hook')
threading.Thread(target=lambda: (time.sleep(0.05), print('thread'))).start()
unclosed = open('unclosed.txt', 'w'); unclosed.write('kept')`;
      expect((await python(admin, code)).output).toBe('__main__ async 1\n[4]\nthread\nexit hook\n');
      expect(await admin.get('/v1/files/unclosed.txt')).toBe('kept');
    });

    test('P8: Python writes out the files that a module, a class or a library holds open', async () => {
      const options = { user: 'writer' };
      const content = `import gzip\nplain, packed = open('a', 'w'), gzip.open('d.gz', 'wt')`;
      await admin.call('write_file', { path: 'helper.py', content }, options);
      const code = `
import helper, json
class Report: file = open('b', 'w')
json.kept = open('c', 'w')
for number, file in enumerate([helper.plain, Report.file, json.kept, helper.packed]): file.write(str(number))`;
      await python(admin, code, options);
      expect((await shell(admin, 'cat a b c; gzip -dc d.gz', options)).output).toBe('[exit 0]\n0123');
    });

    test.each([
      ['python_exec', `print('x' * 1_000_000)`],
      ['any other Python', `os.execlp('python3', 'python3', '-c', "print('x' * 1_000_000)")`],
    ])('P8: a print by %s that is paused on a full pipe arrives whole', async (_, print) => {
      const code = `
import os, select, signal
reader, writer = os.pipe()
if not (child := os.fork()):
  os.dup2(writer, 1)
  ${print}
  os._exit(0)
os.close(writer)
select.select([reader], [], [])
os.kill(child, signal.SIGSTOP); os.waitpid(child, os.WUNTRACED); os.kill(child, signal.SIGCONT)
print(len(open(reader).read()))`;
      expect((await python(admin, code)).output).toBe('1000001\n');
    });

    // Bubblewrap shows the toolchain at its own path, which may be under /tmp.
    const mount = driver === 'bubblewrap' && /^\/tmp\/([^/]+)/.exec(process.execPath)?.[1];

    test('the sandbox is reused, but variables, processes and /tmp are not', async () => {
      const options = { user: 'reuse' };
      await shell(admin, 'touch /sandbox/mark /tmp/litter; setsid sleep 100 & disown', options);
      await python(admin, 'import json; json.leak = 1', options);

      // The processes are the guest, this program and, in a container, the meter.
      const code = `import json, os\nprint(os.path.exists('/sandbox/mark'), os.listdir('/tmp'), hasattr(json, 'leak'), sum(p.isdigit() for p in os.listdir('/proc')))`;
      expect((await python(admin, code, options)).output).toBe(
        `True [${mount ? `'${mount}'` : ''}] False ${driver === 'docker' ? 3 : 2}\n`,
      );
    });

    test('folders that a command locks do not break the next one', async () => {
      await shell(admin, 'touch /sandbox/mark; mkdir -p /tmp/a/b; chmod 500 /tmp/a; chmod 0 /data');
      expect((await shell(admin, 'ls /sandbox/mark && ls -A /tmp && touch open')).output).toBe(
        `[exit 0]\n/sandbox/mark\n${mount ? `${mount}\n` : ''}`,
      );
    });

    test('output streams while the command runs', async () => {
      const call = await shell(admin, 'echo first; until [ -e go ]; do sleep 0.05; done', { waitMs: 0 });
      let events = '';
      for await (const chunk of (await admin.fetch('GET', `/v1/calls/${call.id}/events`)).body!) {
        events += Buffer.from(chunk);
        if (events.includes('"text":"first\\n"')) break;
      }
      await admin.ok('PUT', '/v1/files/go', '');
      expect(await admin.ended(call)).toMatchObject({ status: 'succeeded' });
    });
  });

  describe('output', () => {
    test('characters split across writes to interleaved streams come out whole', async () => {
      const code = `import os, time\nfor a, b in zip('😀'.encode(), '🌍'.encode()):\n  os.write(1, bytes([a])); os.write(2, bytes([b])); time.sleep(0.01)\nos.write(1, b'\\0\\xff')`;
      expect((await python(admin, code)).data).toEqual({
        exitCode: 0,
        stdout: '😀\0\ufffd',
        stderr: '🌍',
        truncatedFields: ['stdout'],
      });
    });

    test('one character over the cap is cut, flagged and kept as an artifact', async () => {
      expect(await python(admin, `print('x' * 7999)`)).toMatchObject({ truncated: false, artifacts: [] });
      expect(await python(admin, `print('x' * 8000)`)).toMatchObject({
        status: 'succeeded',
        truncated: true,
        artifacts: [{ name: 'output.txt', size: 8001 }],
      });
    });

    test('endless output is stopped, with its start kept', async () => {
      const call = await shell(admin, 'yes');
      expect(call).toMatchObject({
        status: 'failed',
        error: { code: 'output_limit' },
        truncated: true,
        data: { exitCode: null },
      });
      expect(call.output).toMatch(/^y\ny\n/);
    });
  });

  describe('stopping', () => {
    test('a timeout kills the work and keeps what it printed', async () => {
      const options = { user: 'timeout' };
      await shell(admin, 'true', options);

      const call = await admin.call(
        'shell',
        { command: `trap '' TERM; printf early; ${HOLD_LOCK}`, timeout: 1.5 },
        options,
      );

      expect(call).toMatchObject({
        status: 'timed_out',
        error: { code: 'timeout' },
        truncated: true,
        data: { stdout: 'early' },
      });
      expect(await shell(admin, 'flock -n lock ls started', options)).toMatchObject({ status: 'succeeded' });
    });

    test('cancelling kills the work', async () => {
      const options = { user: 'cancel' };
      const call = await shell(admin, HOLD_LOCK, { ...options, waitMs: 0 });
      await until(() => admin.ok('GET', '/v1/files/started?user=cancel').then(() => true));
      expect(await shell(admin, 'flock -n lock true', options)).toMatchObject({ status: 'failed' });

      await admin.ok('POST', `/v1/calls/${call.id}/cancel`);

      expect(await admin.ended(call)).toMatchObject({ status: 'cancelled' });
      expect(await shell(admin, 'flock -n lock true', options)).toMatchObject({ status: 'succeeded' });
    });
  });

  describe('limits, from the inside', () => {
    test('no privileges, no network, a read-only root, and nothing of the worker', async () => {
      const code = `
import json, os, socket
status = dict(line.split(':\\t', 1) for line in open('/proc/self/status').read().splitlines() if ':\\t' in line)
print(json.dumps({
  'uid': os.getuid(), 'isRoot': os.getuid() == 0, 'capabilities': int(status['CapPrm'], 16), 'noNewPrivileges': status['NoNewPrivs'],
  'routes': open('/proc/net/route').read().splitlines()[1:],
  'writable': [p for p in ['/', '/usr/bin', '/etc', '/tmp', '/data'] if os.access(p, os.W_OK)],
  'seen': [p for p in ${JSON.stringify([stack().env.SKILLYARD_HOME, process.cwd(), '/var/run/docker.sock'])} if os.path.exists(p)],
  'settings': [name for name in os.environ if 'SKILLYARD' in name],
  'guestIsOpen': os.access('/proc/1/mem', os.R_OK),
}))`;
      expect(JSON.parse((await python(admin, code)).output)).toEqual({
        // A pod has a user of its own, and routes that its NetworkPolicy closes.
        uid: driver === 'kubernetes' ? expect.any(Number) : 1000,
        isRoot: false,
        capabilities: 0,
        noNewPrivileges: '1',
        routes: driver === 'kubernetes' ? expect.any(Array) : [],
        writable: ['/tmp', '/data'],
        seen: [],
        settings: [],
        guestIsOpen: false,
      });
    });

    test('memory', async () => {
      const call = await python(admin, `held = b'x' * (600 << 20)`);
      expect(call.status).toBe('failed');
      expect(call.error.message + call.output).toMatch(
        driver === 'bubblewrap' ? /MemoryError/ : /out of memory/,
      );
    });

    test('processes', async () => {
      const code = `import os\nfor n in range(400):\n  try: os.posix_spawnp('sleep', ['sleep', '100'], {})\n  except OSError: break\nprint(n)`;
      const started = Number((await python(admin, code)).output);
      expect(started).toBeGreaterThan(200);
      expect(started).toBeLessThan(256);
    });

    if (driver !== 'bubblewrap') {
      test('one processor', async () => {
        const { data } = await shell(
          admin,
          'cd /sys/fs/cgroup; cat cpu.max || cat cpu/cpu.cfs_{quota,period}_us',
        );
        expect(data.stdout).toMatch(/^100000\s100000\n$/);
      });
    }

    test('file size', async () => {
      expect((await shell(admin, 'truncate -s 51M big')).error.message).toMatch(/over the size limit/);
    });

    test('a full workspace can be read and cleared, but not added to', async () => {
      const tenant = await trustingTenant(stack(), { workspaceBytes: 100_000 });
      const full = { status: 'failed', error: { code: 'workspace_full' } };

      expect(await shell(tenant, 'head -c 200000 /dev/zero >big')).toMatchObject(full);
      expect(await shell(tenant, 'echo more >>big')).toMatchObject(full);
      expect(await tenant.call('write_file', { path: 'a', content: 'a' })).toMatchObject(full);
      expect(await tenant.send('PUT', '/v1/files/a', 'a')).toMatchObject({
        status: 413,
        body: { code: 'workspace_full' },
      });

      expect((await shell(tenant, 'wc -c big; rm big')).output).toBe('[exit 0]\n200000 big\n');
      expect(await shell(tenant, 'head -c 200000 /dev/zero >big; sleep 100')).toMatchObject(full);
    });

    test('folders too deep to measure count as a full workspace', async () => {
      const code = `import os\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)`;
      expect(await python(admin, code, { user: 'deep' })).toMatchObject({
        error: { code: 'workspace_full' },
      });
      // Slow enough to be measured while it is still too deep, beside another workspace's writes.
      const [cleared] = await Promise.all([
        shell(admin, 'sleep 1; rm -r d*', { user: 'deep' }),
        shell(admin, 'for n in $(seq 10); do head -c 1M /dev/zero >$n; sleep 0.1; done', { user: 'busy' }),
      ]);
      expect(cleared).toMatchObject({ status: 'succeeded' });
    });

    test("a tenant's workspaces share its disk limit", async () => {
      const tenant = await trustingTenant(stack(), { diskBytes: 100_000 });
      await tenant.ok('PUT', '/v1/files/a?user=ann', randomBytes(70_000));
      expect((await tenant.send('PUT', '/v1/files/a?user=bob', randomBytes(70_000))).status).toBe(413);
      await tenant.ok('DELETE', '/v1/files/a?user=ann');
      await tenant.ok('PUT', '/v1/files/a?user=bob', randomBytes(70_000));
    });
  });

  describe('files', () => {
    test("a tenant's files in transit are limited", async () => {
      const tenant = await trustingTenant(stack());
      const upload = () => tenant.send('PUT', '/v1/files/a', randomBytes(3 << 20));
      await stack().sql(
        `INSERT INTO blobs (tenant_id, id, name, content_type, size) VALUES ($1, $1, 'stalled', '', 999 << 20)`,
        [tenant.tenantId],
      );
      expect(await upload()).toMatchObject({ status: 429, body: { code: 'tenant_busy' } });
      await stack().sql('UPDATE blobs SET size = 990 << 20 WHERE id = $1', [tenant.tenantId]);
      expect((await upload()).status).toBe(200);
    });

    test('tenants and users each have a workspace of their own', async () => {
      const other = await trustingTenant(stack());
      const ann = await admin.withKey({ user: 'ann', maxTier: 'RESTRICTED' });
      await admin.ok('PUT', '/v1/files/mine', 'tenant');
      await ann.ok('PUT', '/v1/files/mine', 'ann');

      expect((await shell(admin, 'cat mine')).data.stdout).toBe('tenant');
      expect((await shell(ann, 'cat mine')).data.stdout).toBe('ann');
      expect((await other.send('GET', '/v1/files/mine?user=ann')).status).toBe(404);
      expect((await ann.send('GET', '/v1/files/mine?user=bob')).status).toBe(403);
    });

    test('bytes go in and out unchanged, under any name', async () => {
      const bytes = randomBytes(1_500_000);
      const url = `/v1/files/a%20b/${encodeURIComponent('é $(x) 100%.bin')}`;
      expect(await admin.ok('PUT', url, bytes)).toMatchObject({
        path: '/data/a b/é $(x) 100%.bin',
        size: bytes.length,
      });
      expect((await admin.send('GET', url)).bytes.equals(bytes)).toBe(true);
      expect((await admin.send('DELETE', url)).status).toBe(204);
      expect((await admin.send('GET', url)).status).toBe(404);
    });

    test('read_file gives the lines of what write_file wrote', async () => {
      const written = await admin.call('write_file', {
        path: 'out/new/notes.txt',
        content: 'one\ntwo\nthree',
      });
      expect(written.artifacts).toMatchObject([{ name: 'new/notes.txt', size: 13 }]);
      expect(
        await admin.call('read_file', { path: '/data/out/new/notes.txt', start_line: 2, max_lines: 1 }),
      ).toMatchObject({
        output: 'File: /data/out/new/notes.txt (3 lines)\ntwo\n[Continue with start_line=3.]',
        truncated: true,
      });
    });

    test('no path or link leads out of the workspace, and special files are refused', async () => {
      const made = await shell(admin, 'ln -s /usr/bin system; ln -s /usr/bin/env out/link; mkfifo pipe');
      expect(made).toMatchObject({ status: 'succeeded', artifacts: [] });
      const readErrorCode = async (path: string) => (await admin.call('read_file', { path })).error.code;
      for (const path of ['system/env', '../usr/bin/env', '/usr/bin/env'])
        expect(await readErrorCode(path)).toBe('forbidden');
      expect([
        await readErrorCode('pipe'),
        await readErrorCode('out'),
        await readErrorCode('a\0b'),
        await readErrorCode('none'),
      ]).toEqual(['conflict', 'conflict', 'invalid_request', 'not_found']);
      expect((await admin.send('PUT', '/v1/files/system/new', 'x')).status).toBe(403);
    });
  });

  describe('rehearsal', () => {
    const options = { user: 'rehearser', dryRun: true };
    const rehearse = async (tool: string, args: object) =>
      (await admin.call(tool, args, options)).risk.rehearsal;

    beforeAll(() =>
      shell(admin, 'mkdir -p a/empty; echo one >a/edit; touch a/same gone', { user: options.user }),
    );

    test('it reports what would change, and changes nothing', async () => {
      const command =
        'echo two >>a/edit; touch a/same; rm gone; rmdir a/empty; echo new >out/new; rm -rf /original/*; exit 3';

      expect(await rehearse('shell', { command })).toEqual({
        created: [{ path: '/data/out/new', diff: '@@ -0,0 +1 @@\n+new' }],
        modified: [{ path: '/data/a/edit', diff: '@@ -1 +1,2 @@\n one\n+two' }],
        deleted: [{ path: '/data/a/empty' }, { path: '/data/gone' }],
        hosts: [],
        exitCode: 3,
        incomplete: null,
        at: expect.any(String),
      });
      expect(await rehearse('write_file', { path: 'a/edit', content: 'other\n' })).toMatchObject({
        modified: [{ diff: '@@ -1 +1 @@\n-one\n+other' }],
      });
      expect((await shell(admin, 'cat a/edit gone; ls out', { user: options.user })).output).toBe(
        '[exit 0]\none\n',
      );
    });

    test('web requests are recorded and refused, and work that overruns shows what it had done', async () => {
      const upstream = await startUpstream();
      const code = `import os, time\nos.system('curl -s ${upstream.url}')\nos.remove('gone')\ntime.sleep(100)`;

      // The seconds that a pod takes to start count against the timeout.
      const timeout = driver === 'kubernetes' ? 60 : 5;

      expect(await rehearse('python_exec', { code, timeout })).toMatchObject({
        deleted: [{ path: '/data/gone' }],
        hosts: [upstream.host],
        exitCode: null,
        incomplete: expect.stringMatching(/timed out.*refused/),
      });
      expect(upstream.requests).toEqual([]);
    });

    test('a workspace too large to copy still shows what would be deleted', async () => {
      // A workspace that a rehearsal was first to use must be writable too.
      await shell(admin, 'true', { user: 'hoarder', dryRun: true });
      await shell(admin, 'truncate -s 50M a b c', { user: 'hoarder' });
      const { risk } = await shell(admin, 'rm -rf /data/*', { user: 'hoarder', dryRun: true });
      expect(risk.rehearsal).toMatchObject({
        deleted: ['a', 'b', 'c'].map((name) => ({ path: `/data/${name}` })),
        incomplete: expect.stringContaining('too large'),
      });
    });
  });

  describe('the web', () => {
    test('shell and Python reach hosts through the gate, and the call records them', async () => {
      const upstream = await startUpstream(({ body }) => ({ size: body.length }));
      const command = `head -c 3000000 /dev/zero | curl -sS --data-binary @- ${upstream.url}/a`;
      expect(await shell(admin, command)).toMatchObject({
        data: { stdout: '{"size":3000000}' },
        hosts: [upstream.host],
      });
      const code = `import urllib.request\nprint(urllib.request.urlopen('${upstream.url}/b').read())`;
      expect(await python(admin, code)).toMatchObject({ output: `b'{"size":0}'\n`, hosts: [upstream.host] });
    });

    test('policy can narrow the hosts', async () => {
      const [tenant, listed, other] = await Promise.all([
        trustingTenant(stack()),
        startUpstream(),
        startUpstream(),
      ]);
      await tenant.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', hosts: [listed.host] }] });
      expect(await shell(tenant, `curl -s ${listed.url} ${other.url}`)).toMatchObject({
        hosts: [listed.host],
        output: expect.stringContaining('not among the hosts'),
      });
      expect(other.requests).toEqual([]);
    });

    test('a private host is refused, with the reason, until it is opened to the tool', async () => {
      const tenant = await trustingTenant(stack());
      const closed = await startUpstream(undefined, '127.0.0.2');
      const refused = await shell(tenant, `curl -fs ${closed.url}`);
      expect(refused).toMatchObject({
        status: 'failed',
        hosts: [],
        output: expect.stringContaining('is not a public address'),
      });
      expect(closed.requests).toEqual([]);

      await stack().operator.ok('PATCH', `/v1/tenants/${tenant.tenantId}`, {
        privateHosts: [{ host: closed.host, tools: ['shell'] }],
      });

      await until(async () => (await shell(tenant, `curl -fs ${closed.url}`)).status === 'succeeded');
      expect(
        (await python(tenant, `import urllib.request\nurllib.request.urlopen('${closed.url}')`)).output,
      ).toMatch(/403/);
    });
  });
});
