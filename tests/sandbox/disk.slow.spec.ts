import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { withClient } from '#platform/database';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { DRIVERS, python, shell, trustingTenant, underEachDriver } from './drivers.js';

const MIB = 1 << 20;
const LIMIT = 20 * MIB;
/** Far above what the manual reports, since the figure depends on the machine. */
const OVERSHOOT_MIB = 200;
const FULL = { status: 'failed', error: { code: 'workspace_full' } };

const keptMib = async (api: Api, user?: string) =>
  parseInt((await shell(api, 'du -sm --apparent-size .', { user })).data.stdout);
const recordedMib = async (stack: Stack, { tenantId }: Api) =>
  Math.floor(
    (await stack.sql('SELECT sum(bytes) FROM workspaces WHERE tenant_id = $1', [tenantId]))[0].sum / MIB,
  );

const PRELUDE = `
import ctypes, fcntl, itertools, os, socket, struct, tempfile, threading, time
def new(name): return os.open(str(name), os.O_CREAT | os.O_RDWR)
def unlinked():
  fd = os.open('.', os.O_TMPFILE | os.O_RDWR); os.write(fd, bytes(10 << 20)); return fd
libc = ctypes.CDLL(None)
def wake_every(nanoseconds):
  # Any handler will do. Newer Linux does not repeat a timer whose signal is ignored.
  libc.signal(18, libc.getpid)
  timer = ctypes.c_void_p()
  libc.timer_create(1, struct.pack('qii48x', 0, 18, 0), ctypes.byref(timer))
  libc.timer_settime(timer, 0, struct.pack('4q', 0, nanoseconds, 0, nanoseconds), None)
`;

/** The file system's free space, as the meter counts it. */
const FREE = `import os
def free(): status = os.statvfs('/data'); return status.f_bfree * status.f_frsize + status.f_ffree * 4096
`;

const KEEPERS = {
  'plain writes': `for n in range(1500): os.write(new(n), bytes(1 << 20))`,
  posix_fallocate: `for n in range(30): os.posix_fallocate(new(n), 0, 50_000_000)`,
  'the fallocate program': `os.system('for n in $(seq 30); do fallocate -l 45M $n; done')`,
  'eight writers': `os.system('for w in $(seq 8); do (for n in 1 2 3 4; do head -c 45M /dev/zero >$w.$n; done) & done; wait')`,
  'empty files': `for n in itertools.count(): os.close(new(n))`,
  'a closed folder': `os.mkdir('a'); fd = new('a/f'); os.chmod('a', 0); os.write(fd, bytes(30 << 20))`,
};

const HOLDERS = {
  'open descriptors': `for _ in range(5): unlinked()`,
  'mappings alone': `for _ in range(9): fd = unlinked(); libc.mmap(None, 4096, 1, 1, fd, 0); os.close(fd)`,
  'a socket': `a, b = socket.socketpair()\nfor _ in range(9): fd = unlinked(); socket.send_fds(a, [b'x'], [fd]); os.close(fd)`,
  'removed folders above a held one': `for _ in range(40):\n  p = 'a/' * 300; os.makedirs(p); os.open(p, os.O_RDONLY); os.removedirs(p)`,
  'a process that cannot be inspected': `libc.prctl(4, 0, 0, 0, 0)\nfor _ in range(9): unlinked()`,
};

/** Each holds the name `d/x`, in a folder that is then removed. */
const NAME_HOLDERS = {
  'a bound socket': `s = socket.socket(socket.AF_UNIX); s.bind(d + '/x'); s.detach()`,
  'a socket that was bound through a link': `os.symlink('/data/' + d, '/tmp/l'); s = socket.socket(socket.AF_UNIX); s.bind('/tmp/l/x'); s.detach(); os.unlink('/tmp/l')`,
  'a second name of a file': `os.link('keep', d + '/x'); new(d + '/x')`,
  'a mapping of a second name': `os.link('keep', d + '/x'); fd = new(d + '/x'); libc.mmap(None, 4096, 1, 1, fd, 0); os.close(fd)`,
  'a file whose folder is made anew': `new(d + '/x'); is_remade = True`,
};

/** `hold` leaves 1,000 removed folders above a socket that seems to be in place. They count as 12 MiB. */
const DISGUISED_SOCKET = `${PRELUDE}def hold(n):
  for depth in range(1000): os.mkdir('a'); os.chdir('a'); os.setxattr('.', 'user.a', os.urandom(2000))
  s = socket.socket(socket.AF_UNIX); s.bind('x'); s.detach(); os.link('x', f'/data/x{n}'); os.unlink('x')
  for depth in range(1000): os.chdir('..'); os.rmdir('a')
`;

underEachDriver((stack) => {
  const smallTenant = () => trustingTenant(stack(), { workspaceBytes: LIMIT, diskBytes: 50 * MIB });
  /** The code makes the file `started`, and waits for `go`. In between, another tenant runs the command. */
  async function runBesideNeighbour(code: string, command: string) {
    const [admin, neighbour] = await Promise.all([smallTenant(), trustingTenant(stack())]);
    const call = await python(admin, code, { waitMs: 0 });
    await until(() => admin.get('/v1/files/started').then(() => true));
    await shell(neighbour, command);
    await admin.ok('PUT', '/v1/files/go', '');
    return admin.ended(call);
  }

  /**
   * Runs code that hides more than the limit, and then waits to be stopped. What is hidden is charged as the file
   * system's loss, so a run is void, and is repeated, if the code sees that space freed elsewhere has offset it.
   */
  async function runHolder(hold: string, workspaceBytes: number) {
    for (let run = 0; run < 20; run++) {
      const admin = await trustingTenant(stack(), { workspaceBytes });
      // The meter takes its own reading between this one and the code's first.
      const freeBefore = (await python(admin, `${FREE}print(free())`)).output.trim();
      const call = await python(
        admin,
        `${FREE}start = min(${freeBefore}, free())${PRELUDE}${hold}
for _ in range(400):
  if start - free() < ${workspaceBytes + MIB}: print('offset'); break
  time.sleep(0.05)`,
      );
      if (call.status !== 'succeeded' || call.output !== 'offset\n') return { admin, call };
    }
    throw new Error('In no run did the file system lose what the code holds.');
  }

  test.each(Object.entries(KEEPERS))(
    'P5: a workspace stops near its size when filled by %s',
    async (_, code) => {
      const admin = await smallTenant();
      expect(await python(admin, PRELUDE + code)).toMatchObject(FULL);
      expect(await keptMib(admin)).toBeLessThan(20 + OVERSHOOT_MIB);
      expect(await recordedMib(stack(), admin)).toBeGreaterThanOrEqual(20);
    },
  );

  test.each(Object.entries(HOLDERS))('unlinked files count when held by %s', async (_, code) => {
    const { admin, call } = await runHolder(code, LIMIT);
    expect(call).toMatchObject(FULL);
    expect(await shell(admin, 'echo free >again')).toMatchObject({ status: 'succeeded' });
  });

  test.each(Object.entries(NAME_HOLDERS))('removed folders count when held by %s', async (_, hold) => {
    const code = `new('keep'); is_remade = False
for n in range(40):
  d = f'{n}/' + 'a/' * 40; os.makedirs(d)
  ${hold}
  os.unlink(d + '/x'); os.removedirs(d)
  if is_remade: os.makedirs(d)`;
    // The folders that are made anew take 6.4 MiB themselves.
    const workspaceBytes = (hold.includes('is_remade') ? 8 : 2) * MIB;
    expect((await runHolder(code, workspaceBytes)).call).toMatchObject(FULL);
  });

  test('a kernel cannot hold removed folders above disguised sockets, a few in each call', async () => {
    const admin = await smallTenant();
    const run = (code: string) => admin.call('python_exec', { code, kernel: 'main' });
    let call = await run(DISGUISED_SOCKET);
    for (let n = 0; n < 60 && call.status === 'succeeded'; n++) call = await run(`hold(${n})`);
    expect(call.error).toMatchObject({ ...FULL.error, message: expect.stringContaining('Unix socket') });
  });

  test("sockets in /tmp are not charged for another tenant's writes, however large", async () => {
    const code = `${PRELUDE}os.chdir('/tmp'); os.mkdir('sub'); s = socket.socket(socket.AF_UNIX); s.bind('sub/x'); os.unlink('sub/x')
new('/data/started')
while not os.path.exists('/data/go'): time.sleep(0.05)`;
    expect(
      await runBesideNeighbour(code, 'for n in $(seq 7); do head -c 45M /dev/zero >$n; done'),
    ).toMatchObject({ status: 'succeeded' });
  });

  test("temporary files and Unix sockets are not charged for another tenant's writes", async () => {
    const code = `${PRELUDE}os.mkdir('sub'); new('sub/gone'); os.unlink('sub/gone')
files = [tempfile.TemporaryFile(dir=folder) for folder in ('.', 'sub', '/tmp')]
for path in ('a', './g', 'sub/b', '/data/sub/c', '/tmp/d', '\\0e'): s = socket.socket(socket.AF_UNIX); s.bind(path); s.detach()
os.unlink('/tmp/d'); os.unlink('a'); os.unlink('g'); new('started'); os.chdir('sub')
while not os.path.exists('/data/go'): time.sleep(0.05)`;
    expect(await runBesideNeighbour(code, 'head -c 45M /dev/zero >f')).toMatchObject({ status: 'succeeded' });
  });

  test("sockets that come and go are not charged for another tenant's writes", async () => {
    const code = `${PRELUDE}os.mkdir('sub')
for n in range(300): os.close(new(f'sub/{n}'))
def churn():
  for n in range(30): s = socket.socket(socket.AF_UNIX); s.bind(f'sub/s{n}'); time.sleep(0.001); s.close(); os.unlink(f'sub/s{n}')
new('started')
while not os.path.exists('go'): churn()
for _ in range(30): churn()`;
    expect(await runBesideNeighbour(code, 'head -c 45M /dev/zero >f')).toMatchObject({ status: 'succeeded' });
  });

  test('files that are large one after another are not added up by a walk that meets both', async () => {
    const code = `${PRELUDE}for n in range(300): os.close(new(n))
until = time.time() + 2
while time.time() < until:
  for n in range(300): fd = new(n); os.ftruncate(fd, 15 << 20); time.sleep(0.0002); os.ftruncate(fd, 0); os.close(fd)`;
    expect(await python(await smallTenant(), code)).toMatchObject({ status: 'succeeded' });
  });

  test("a running call's older measure does not replace another call's newer one", async () => {
    const admin = await trustingTenant(stack());
    // With this many names, a meter keeps each measure for seconds.
    const code = `${PRELUDE}new('keep')\nfor n in range(25_600): os.link('keep', str(n))`;
    await Promise.all([python(admin, code), shell(admin, 'true')]);
    const call = await shell(admin, 'truncate -s 5M a; sleep 60', { waitMs: 0 });
    await until(async () => (await recordedMib(stack(), admin)) === 105, 30_000);
    await shell(admin, 'truncate -s 9M b');
    // Two rounds of recording, in which nothing is meant to happen.
    await sleep(500);
    expect(await recordedMib(stack(), admin)).toBe(114);
    await admin.ok('POST', `/v1/calls/${call.id}/cancel`);
  });

  test('code cannot slow the meter or the first process, and can still schedule its own threads', async () => {
    const code = `${PRELUDE}import multiprocessing, numpy, resource, subprocess
cpu = {min(os.sched_getaffinity(0))}
ioprio_set = {'x86_64': 251, 'aarch64': 30}[os.uname().machine]
def allowed(pid):
  count = int(libc.syscall(ioprio_set, 1, pid, 3 << 13) == 0)
  for change in (
    lambda: os.sched_setaffinity(pid, cpu), lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
    lambda: os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0)), lambda: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)),
  ):
    try: change(); count += 1
    except PermissionError: pass
  return count
others = [int(pid) for pid in os.listdir('/proc') if pid.isdigit() and int(pid) != os.getpid()]
print(sum(map(allowed, others)), libc.setpriority(os.PRIO_USER, 0, 19), {os.getpriority(os.PRIO_PROCESS, pid) == os.nice(0) for pid in others})
thread = threading.Thread(target=lambda: print(allowed(threading.get_native_id()))); thread.start(); thread.join()
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1]), subprocess.getoutput('nice taskset -c %d node -p 2' % min(cpu)))`;
    expect((await python(await smallTenant(), code)).output).toBe('0 -1 {True}\n5\n[1] 2\n');
  });

  test('removed folders count while they are held, and Landlock cannot hold anything', async () => {
    const admin = await trustingTenant(stack(), { workspaceBytes: MIB });
    const hold = `for _ in range(500): os.mkdir('a'); os.open('a', os.O_RDONLY); os.rmdir('a')\ntime.sleep(20)`;
    expect(await python(admin, PRELUDE + hold)).toMatchObject(FULL);
    expect((await python(admin, `${PRELUDE}print(libc.syscall(444, None, 0, 1))`)).output).toBe('-1\n');
  });

  test('no user namespace or asynchronous request can be made, since either could hold files', async () => {
    const code = `${PRELUDE}import errno
libc = ctypes.CDLL(None, use_errno=True)
clone, io_setup = {'x86_64': (56, 206), 'aarch64': (220, 0)}[os.uname().machine]
def report(result): print(result, errno.errorcode.get(ctypes.get_errno()))
report(libc.syscall(io_setup, 1, ctypes.byref(ctypes.c_ulong())))
report(libc.syscall(clone, 0x10000000 | 17, None, None, None, None))
report(libc.syscall(435, None, 0))
report(libc.unshare(0x10000000))`;
    expect((await python(await smallTenant(), code)).output).toBe(
      '-1 ENOSYS\n-1 EPERM\n-1 ENOSYS\n-1 EPERM\n',
    );
  });

  test("the blocks of the workspace folder's extended attributes count", async () => {
    const admin = await smallTenant();
    const code = `import os\nos.setxattr('.', 'user.note', bytes(3000))\nprint(os.stat('.').st_blocks * 512)`;
    const { output } = await python(admin, code);
    // The folder's first block is free, and /data/out takes one.
    expect(
      await stack().sql('SELECT bytes::int FROM workspaces WHERE tenant_id = $1', [admin.tenantId]),
    ).toEqual([{ bytes: Math.max(Number(output), 4096) }]);
  });

  test('a workspace that is made while its user is being erased still counts', async () => {
    const admin = await smallTenant();
    await admin.ok('PUT', '/v1/secrets/KEY', { value: 'of-the-user', user: 'ada' });
    await shell(admin, 'touch old', { user: 'ada' });
    // Holds the erasure between the removal of the workspace and that of the other rows.
    await withClient(stack().env.SKILLYARD_DATABASE_URL!, async (client) => {
      await client.query('BEGIN');
      await client.query('SELECT FROM secrets WHERE tenant_id = $1 FOR UPDATE', [admin.tenantId]);
      const erased = admin.ok('DELETE', '/v1/users/ada');
      const blocked =
        'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))';
      await until(async () => (await client.query(blocked)).rowCount);
      expect((await shell(admin, 'head -c 5M /dev/zero >new; ls', { user: 'ada' })).data.stdout).toBe(
        'new\nout\n',
      );
      await client.query('ROLLBACK');
      await erased;
    });
    expect(await recordedMib(stack(), admin)).toBe(5);
    await shell(admin, 'head -c 5M /dev/zero >more', { user: 'ada' });
    expect(await recordedMib(stack(), admin)).toBe(10);
  });

  test("a rehearsal's new workspace has a row, which goes with its user", async () => {
    const admin = await smallTenant();
    const rows = () => stack().sql('SELECT end_user FROM workspaces WHERE tenant_id = $1', [admin.tenantId]);
    await shell(admin, 'touch a', { user: 'ada', dryRun: true });
    expect(await rows()).toEqual([{ end_user: 'ada' }]);
    await admin.ok('DELETE', '/v1/users/ada');
    expect(await rows()).toEqual([]);
  });

  test('the workspace folder itself counts, and keeps counting once it is emptied', async () => {
    const admin = await trustingTenant(stack());
    const code = `names = [f'{n:0250}' for n in range(9000)]\nfor n in names: os.close(new(n))\nfor n in names: os.unlink(n)\nprint(os.stat('.').st_size >> 20)`;
    const { output } = await python(admin, PRELUDE + code);
    expect(await recordedMib(stack(), admin)).toBe(Number(output));
  });

  test('a sparse file counts by its length, and a file with two names once', async () => {
    const admin = await smallTenant();
    expect(await shell(admin, 'fallocate -l 15M a && ln a b && stat -c %s b')).toMatchObject({
      output: `[exit 0]\n${15 * MIB}\n`,
    });
    expect(await shell(admin, 'truncate -s 15M sparse')).toMatchObject(FULL);
  });

  test('space cannot be reserved without writing', async () => {
    const code = `print(libc.fallocate(new(1), 1, 0, 1 << 20), libc.ioctl(new(2), 0x4030582a, struct.pack('hhqq24x', 0, 0, 0, 1 << 20)))`;
    expect((await python(await smallTenant(), PRELUDE + code)).output).toBe('-1 -1\n');
  });

  test('signals from inside do not end the measuring', async () => {
    const command = 'kill -STOP -1; kill -KILL -1; head -c 30M /dev/zero >f; sleep 20';
    expect(await shell(await smallTenant(), command)).toMatchObject(FULL);
  });

  test("a call with an unreaped child is not charged for another tenant's writes", async () => {
    const [admin, neighbour] = await Promise.all([smallTenant(), trustingTenant(stack())]);
    const code = `os.fork() or os._exit(0)\nnew('started')\nwhile not os.path.exists('go'): time.sleep(0.05)`;
    const call = await python(admin, PRELUDE + code, { waitMs: 0 });
    await until(() => admin.get('/v1/files/started').then(() => true));
    await shell(neighbour, 'head -c 45M /dev/zero >f');
    await admin.ok('PUT', '/v1/files/go', '');
    expect(await admin.ended(call)).toMatchObject({ status: 'succeeded' });
  });

  test('a file near the limit can be replaced', async () => {
    const admin = await smallTenant();
    for (const fill of [1, 2]) await admin.ok('PUT', '/v1/files/a', Buffer.alloc(16 * MIB, fill));
    expect(await recordedMib(stack(), admin)).toBe(16);
  });

  test("what a cancelled call wrote counts towards the tenant's limit", async () => {
    const admin = await smallTenant();
    for (const user of ['a', 'b']) {
      const call = await shell(admin, 'fallocate -l 19M f; echo done; sleep 20', { user, waitMs: 0 });
      for await (const chunk of (await admin.fetch('GET', `/v1/calls/${call.id}/events`)).body!)
        if (String(Buffer.from(chunk)).includes('"text":"done')) break;
      await admin.ok('POST', `/v1/calls/${call.id}/cancel`);
      await admin.ended(call);
    }
    expect(await shell(admin, 'fallocate -l 19M f', { user: 'c' })).toMatchObject(FULL);
  });

  test('a call cannot take back room that it freed and another workspace has taken', async () => {
    const admin = await trustingTenant(stack(), { diskBytes: LIMIT });
    await shell(admin, 'fallocate -l 19M f', { user: 'a' });
    const command = 'rm f; until [ -e go ]; do sleep 0.05; done; fallocate -l 19M f';
    const call = await shell(admin, command, { user: 'a', waitMs: 0 });
    await until(async () => (await recordedMib(stack(), admin)) === 0);
    expect(await shell(admin, 'fallocate -l 19M f', { user: 'b' })).toMatchObject({ status: 'succeeded' });
    await shell(admin, 'touch go', { user: 'a' });
    expect(await admin.ended(call)).toMatchObject(FULL);
  });

  test("calls that run at once share the tenant's limit", async () => {
    const admin = await trustingTenant(stack(), { diskBytes: 30 * MIB });
    const calls = await Promise.all(
      ['a', 'b'].map((user) => shell(admin, 'fallocate -l 19M f; sleep 5', { user })),
    );
    expect(calls.map(({ error }) => error?.code)).toContain('workspace_full');
  });

  // A write of 3 MiB does not show in the free space, as a larger one may not when files are deleted elsewhere.
  test.each([15, 3])(
    "a kernel that wakes itself between calls and writes %i MiB counts towards the tenant's limit",
    async (mib) => {
      const admin = await smallTenant();
      const code = `${PRELUDE}
def write_later():
  while not os.path.exists('go'): time.sleep(0.05)
  os.write(new('late'), bytes(${mib} << 20))
threading.Thread(target=write_later).start()
# A pause that meets a timer's pending signal ends that timer, so there are two.
wake_every(210_000_000); wake_every(290_000_000)`;
      expect(await admin.call('python_exec', { code, kernel: 'waking' })).toMatchObject({
        status: 'succeeded',
      });
      await shell(admin, 'touch go');
      await until(async () => (await recordedMib(stack(), admin)) === mib);
    },
  );

  test('a program that wakes itself and moves its files during a measure is stopped', async () => {
    const admin = await smallTenant();
    const code = `${PRELUDE}
os.mkdir('0'); folder = os.open('0', os.O_RDONLY)
for n in range(400): new(f'other{n}')
wake_every(100_000)
if not os.fork():
  wake_every(100_000)
  for n in itertools.count(): os.rename(str(n), str(n + 1))
for n in range(1500):
  fd = os.open(str(n), os.O_CREAT | os.O_RDWR, dir_fd=folder); os.write(fd, bytes(1 << 20)); os.close(fd); time.sleep(0.01)`;
    expect(await python(admin, code)).toMatchObject({ status: 'failed' });
    expect(await keptMib(admin)).toBeLessThan(20 + OVERSHOOT_MIB);
  });

  test("a workspace that is too deep to walk counts as full towards the tenant's limit", async () => {
    const admin = await smallTenant();
    const code = `${PRELUDE}for _ in range(16): os.mkdir('a' * 250); os.chdir('a' * 250)\nos.write(new('f'), bytes(15 << 20))`;
    expect(await python(admin, code)).toMatchObject(FULL);
    await until(async () => (await recordedMib(stack(), admin)) === 20);
    await shell(admin, 'rm -rf a*');
    expect(await recordedMib(stack(), admin)).toBe(0);
  });

  test('a workspace that is too deep to walk goes with its user', async () => {
    const admin = await smallTenant();
    const code = `${PRELUDE}for _ in range(20): os.mkdir('a' * 250); os.chdir('a' * 250)`;
    expect(await python(admin, code, { user: 'ada' })).toMatchObject(FULL);
    await admin.ok('DELETE', '/v1/users/ada');
    expect((await shell(admin, 'ls', { user: 'ada' })).data.stdout).toBe('out\n');
  });

  test("calls in one workspace count each other's unlinked files", async () => {
    const admin = await smallTenant();
    const code = `${PRELUDE}os.write(unlinked(), bytes(5 << 20))
while not os.path.exists('go'): time.sleep(0.05)`;
    const calls = [python(admin, code), python(admin, code)];
    expect(await Promise.race(calls)).toMatchObject(FULL);
    await shell(admin, 'touch go');
    await Promise.all(calls);
    expect(await shell(admin, 'fallocate -l 15M f')).toMatchObject({ status: 'succeeded' });
  });

  test('far past its limit, a workspace takes no new file, and can still be cleared', async () => {
    const admin = await trustingTenant(stack());
    await shell(admin, 'truncate -s 50M a b');
    await stack().operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
      limits: { workspaceBytes: LIMIT },
    });
    await until(async () => (await shell(admin, 'echo >>a')).error?.code === 'workspace_full');
    await python(admin, `import os; os.rename(__file__, 'kept')`);
    expect((await shell(admin, 'touch c; mkdir d; ln -s a e; mv a f; ls; rm a b')).data.stdout).toBe(
      'a\nb\nout\n',
    );
    expect(await shell(admin, 'echo free >again')).toMatchObject({ status: 'succeeded' });
  });
});

for (const [driver, describeDriver] of DRIVERS) {
  describeDriver(`a lost worker, under ${driver}`, () => {
    let stack: Stack;
    beforeAll(async () => {
      stack = await Stack.start({ SKILLYARD_SANDBOX: driver, SKILLYARD_LEASE_MS: '3000' });
    });
    afterAll(() => stack.stop());

    test('what its call wrote is measured by another worker', async () => {
      const admin = await trustingTenant(stack);
      const call = await shell(admin, 'fallocate -l 19M f; echo done; sleep 60', { waitMs: 0 });
      for await (const chunk of (await admin.fetch('GET', `/v1/calls/${call.id}/events`)).body!)
        if (String(Buffer.from(chunk)).includes('"text":"done')) break;
      await stack.workers[0]!.stop('SIGKILL');
      await stack.sql('UPDATE workspaces SET bytes = 0');

      await stack.addWorker();

      await until(async () => (await stack.sql('SELECT FROM workspace_mounts')).length === 0, 30_000);
      expect(await recordedMib(stack, admin)).toBe(19);
    });
  });
}
