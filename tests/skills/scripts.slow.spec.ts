import { expect, test } from '@jest/globals';
import { python, trustingTenant, underEachDriver } from '../sandbox/drivers.js';
import { until } from '../support/until.js';

const PAGE = `---
name: office
metadata: {"openclaw": {"requires": {"bins": ["jq", "uv", "no-such-program"], "anyBins": ["absent", "curl"]}}}
---
Run \`python scripts/pack.py\`.`;

underEachDriver((stack) => {
  test('scripts run as their authors run them, and what the sandbox lacks is named at install', async () => {
    const admin = await trustingTenant(stack());
    const { warnings } = await admin.install({
      'SKILL.md': PAGE,
      'email.py': 'raise SystemExit("shadowed the standard library")',
      'scripts/util.py': 'WORD = "packed"',
      'scripts/pack.py': 'import email\nfrom scripts.util import WORD\nimport util\nprint(WORD, util.WORD)',
      'scripts/relative.py': 'import sys\nfrom .util import WORD\nprint(WORD, __name__, sys.argv[1])',
      'ooxml/tools/deep.py': 'from tools import near\nprint(near.WORD)',
      'ooxml/tools/near.py': 'WORD = "near"',
      'scripts/read.py': 'import defusedxml, docx, lxml, openpyxl, pypdf\nprint("read")',
      'scripts/slides.py':
        'from pptx import Presentation\ntry:\n    import optional\nexcept ImportError: pass',
      'scripts/draw.js': 'const fs = require("fs");\nconst sharp = require("sharp");',
    });
    const run = (args: object) => admin.call('office__run', args);
    const printed = async (args: object) => (await run(args)).output.replace('[exit 0]\n', '').trim();

    expect(warnings).toEqual([
      expect.stringMatching(/missing: sharp\. .*package\.json/),
      expect.stringMatching(/runs: no-such-program\. .*SKILLYARD_SANDBOX_IMAGE/),
      expect.stringMatching(/import: pptx\. .*python-pptx.*requirements\.txt/),
    ]);
    expect(await printed({ script: 'scripts/pack.py' })).toBe('packed packed');
    expect(await printed({ script: 'scripts/relative.py', args: ['-x'] })).toBe('packed __main__ -x');
    expect(await printed({ script: 'ooxml/tools/deep.py' })).toBe('near');
    expect(await printed({ script: 'scripts/read.py' })).toBe('read');
    expect(await printed({ command: 'python scripts/pack.py; uv run -q ooxml/tools/deep.py' })).toBe(
      'packed packed\nnear',
    );
    expect(await printed({ command: "echo 'WORD = 1' | tee /data/kept > scripts/util.py" })).toMatch(
      /does not last: \.\/scripts\/util\.py/,
    );
    expect(await printed({ script: 'scripts/pack.py' })).toBe('packed packed');
    for (const args of [{}, { script: 'scripts/pack.py', command: 'true' }])
      expect((await run(args)).error.code).toBe('invalid_arguments');
  });

  test("P8: uv's options take effect, or are named", async () => {
    const admin = await trustingTenant(stack());
    await admin.install({
      'SKILL.md': '---\nname: modes\n---\nRun it.',
      'sub/show.py': `import os\nprint(os.path.basename(os.getcwd()), *map(os.environ.get, 'ABCD'), sep='|')`,
      'sub/settings': `\ufeff# Note\r\nexport A=one # first\r\n\r\nB="\${A} two"\r\nC='$A'\r\nD=file`,
      'sub/bad': 'A=1\nB=two words\nC=3',
    });
    const run = async (command: string) => (await admin.call('modes__run', { command })).output;
    expect(await run('D=given uv --directory sub run --env-file settings show.py')).toBe(
      '[exit 0]\nsub|one|one two|$A|given\n',
    );
    expect(await run('uv run --env-file sub/bad sub/show.py 2>&1')).toMatch(
      /exit 0.*line 2 of sub\/bad is skipped.*\|1\|None\|3\|/s,
    );
    expect(await run('uv run --env-file absent sub/show.py 2>&1')).toMatch(
      /exit 0.*absent is skipped.*\|None/s,
    );
    expect(await run('uv run --python 3.9 sub/show.py')).toContain('--python has no effect');
  });

  test('charts draw other scripts, whatever their style', async () => {
    const admin = await trustingTenant(stack());
    const code = `
import matplotlib.pyplot as plt
plt.style.use('seaborn-v0_8')
plt.title('Sales 销售额 うりあげ 매출 बिक्री বিক্রয় مبيعات מכירות Продажи ยอดขาย விற்பனை')
for kind in ('png', 'pdf'): plt.savefig('out/chart.' + kind)`;
    // A new toolchain's fonts arrive in the background.
    const call = await until(async () => {
      const drawn = await python(admin, code);
      return !drawn.output.includes('missing from') && drawn;
    }, 90_000);
    expect(call).toMatchObject({
      status: 'succeeded',
      artifacts: [{ name: 'chart.pdf' }, { name: 'chart.png' }],
    });
    await admin.ok('PUT', '/v1/files/chart.py', code);
    const { output } = await admin.call('shell', { command: 'python chart.py' });
    expect(output).toMatch(/^\[exit 0\]/);
    expect(output).not.toContain('missing from');
  });
});
