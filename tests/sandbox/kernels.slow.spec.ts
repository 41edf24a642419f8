import { beforeAll, expect, test } from '@jest/globals';
import { modernClient } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { until } from '../support/until.js';
import { python, shell, trustingTenant, underEachDriver } from './drivers.js';

underEachDriver((stack) => {
  let admin: Api;
  const cell = (code: string, args: object = {}, options: object = {}) =>
    admin.call('python_exec', { code, kernel: 'main', ...args }, options);
  const instances = async () => (await admin.get('/v1/instances')).items;

  beforeAll(async () => {
    admin = await trustingTenant(stack());
  });

  test('a kernel keeps variables, shows the last expression and gives figures as images', async () => {
    const first = await cell(
      'import pandas\nframe = pandas.DataFrame({"month": ["Jan", "Feb"], "total": [3, 5]})',
    );
    expect(first).toMatchObject({ status: 'succeeded', output: '' });
    expect(first.restarted).toBeUndefined();
    expect((await cell('print("rows"); frame')).output).toBe(
      'rows\n  month  total\n0   Jan      3\n1   Feb      5\n',
    );
    expect((await cell('!echo $((20 + 1))\nimport asyncio\nawait asyncio.sleep(0, 42)')).output).toMatch(
      /^21\s+42\n$/,
    );

    const failed = await cell('kept = 1\n1 / 0');
    expect(failed.error).toEqual({ code: 'exception', message: 'ZeroDivisionError: division by zero' });
    expect(failed.data.stderr).toMatch(/Traceback[^]*1 \/ 0/);
    expect((await cell('kept')).output).toBe('1\n');
    expect((await cell('!exit 3\n_exit_code')).output).toBe('3\n');

    for (const [script, cause] of [
      ['1 / 0', 'ZeroDivisionError'],
      ['raise SystemExit(3)', 'SystemExit: 3'],
    ])
      expect(
        (await cell(`open("/tmp/a.py", "w").write("${script}")\n%run /tmp/a.py`)).error.message,
      ).toContain(cause);
    const unusedForm = 'class A:\n  def _repr_html_(self): 1 / 0\n  def __repr__(self): return "a"\nA()';
    expect(await cell(unusedForm)).toMatchObject({ status: 'succeeded', data: { stdout: 'a\n' } });
    const gif = await cell('from IPython.display import Image\nImage(b"GIF89a", format="gif")');
    expect(gif.artifacts).toMatchObject([{ contentType: 'image/gif' }]);

    const client = await modernClient(admin);
    const { content } = await client.callTool({
      name: 'python_exec',
      arguments: { kernel: 'main', code: 'frame.plot.bar().figure' },
    });
    expect(content.filter(({ type }: any) => type === 'image')).toMatchObject([{ mimeType: 'image/png' }]);
    expect((await cell('frame.plot(title="$a^^$");')).error.message).toContain('ValueError');
    expect((await cell('1 + 1')).artifacts).toEqual([]);
  });

  test('P5: a reply with too many values is not parsed, and ends its kernel', async () => {
    const forged = 'import os\nos.fdopen(os.dup(4), "w").write("[" + "{}," * 400_000 + "{}]\\n")';
    expect((await cell(forged, { kernel: 'forged' })).error.code).toBe('too_large');
  });

  test('a timeout, a cancellation and too much output interrupt the code and keep the variables', async () => {
    const timedOut = await cell('count = 0\nwhile True: count += 1', { timeout: 0.3 });
    expect(timedOut).toMatchObject({
      status: 'timed_out',
      output: expect.stringContaining('variables are kept'),
    });

    const caught =
      'import time\nopen("began", "w").close()\ntry: time.sleep(60)\nexcept KeyboardInterrupt: pass';
    const running = await cell(caught, {}, { waitMs: 0 });
    await until(async () => (await admin.send('GET', '/v1/files/began')).status === 200);
    expect(await instances()).toMatchObject([{ kind: 'kernel', name: 'main', user: null, busy: true }]);
    await admin.ok('POST', `/v1/calls/${running.id}/cancel`);
    expect((await admin.ended(running)).status).toBe('cancelled');

    expect((await cell('while True: print("x" * 100_000)')).error.code).toBe('output_limit');
    expect((await cell('count > 0, len(frame)')).output).toBe('(True, 2)\n');
  });

  test('a rehearsal says that it has no variables, and leaves the kernel alone', async () => {
    const { risk } = await cell('!touch rehearsed\ndel frame', {}, { dryRun: true });
    expect(risk.rehearsal).toMatchObject({
      created: [{ path: expect.stringContaining('rehearsed') }],
      exitCode: 1,
      incomplete: expect.stringContaining("without the kernel's variables"),
    });
    expect((await cell('len(frame)')).output).toBe('2\n');
  });

  test('an ended kernel fails its running call, and the next call is told', async () => {
    const running = await cell('open("again", "w").close(); time.sleep(60)', {}, { waitMs: 0 });
    await until(async () => (await admin.send('GET', '/v1/files/again')).status === 200);
    await admin.ok('DELETE', `/v1/instances/${(await instances())[0].id}`);
    expect(await instances()).toEqual([]);
    expect((await admin.ended(running)).error.code).toBe('instance_ended');

    expect(await cell('"frame" in dir()')).toMatchObject({
      restarted: true,
      output: '[This call started afresh: the state that earlier calls left is gone.]\nFalse\n',
    });
    expect((await cell('1')).restarted).toBeUndefined();
  });

  test('python_exec runs what `python script.py` runs', async () => {
    await shell(admin, 'echo "WORD = 7" > sibling.py; echo beside > beside.txt');
    const pools = await python(
      admin,
      `import argparse, asyncio, inspect, multiprocessing, os, pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from sibling import WORD

@dataclass
class Point:
    x: int

def shift(point):
    return Point(point.x + WORD)

if __name__ == "__main__":
    argparse.ArgumentParser().parse_args()
    os.chdir("/tmp")
    for method in ("fork", "spawn", "forkserver"):
        with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
            print(*pool.map(shift, [Point(1)]))
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        print(pool.map(shift, [Point(2)]), manager.list([1]))
    print(asyncio.run(asyncio.to_thread(shift, Point(3))), inspect.getsource(Point).split()[2])
    ThreadPoolExecutor().submit(print, "last")`,
    );
    expect(pools.output).toBe(`${'Point(x=8)\n'.repeat(3)}[Point(x=9)] [1]\nPoint(x=10) Point:\nlast\n`);

    const own =
      'from pathlib import Path\nprint(Path(__file__).with_name("beside.txt").read_text(), open(__file__).read(4))';
    expect((await python(admin, own)).output).toBe('beside\n from\n');
    expect((await shell(admin, 'ls')).data.stdout).not.toContain('script_');
  });
});
