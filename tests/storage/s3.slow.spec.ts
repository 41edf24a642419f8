import { hash, randomBytes, randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { v7 as uuid } from 'uuid';
import { MIB } from '#shared/contracts';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream, type Upstream } from '../support/upstream.js';
import { hasSeaweed, startSeaweed, type Seaweed } from './seaweed.js';

const FILE = randomBytes(11 * MIB);
const CARD = '4111 1111 1111 1111';
const TABLE = randomBytes(MIB).toString('hex');
const DAY_MS = 86_400_000;

describeIf(hasSeaweed, 'weed is not installed (TEST_SEAWEEDFS may name it)')('With S3', () => {
  let s3: Seaweed;
  let stack: Stack;
  let upstream: Upstream;
  let old: { admin: Api; call: any };

  const download = (admin: Api, size: number | string, options = {}) =>
    admin.call('http_request', { url: `${upstream.url}/${size}` }, { waitMs: 50_000, ...options });
  const digestAt = async (admin: Api, { artifacts }: any) =>
    hash('sha256', (await admin.send('GET', artifacts[0].url)).bytes);
  const findKey = async ({ artifacts }: any): Promise<string | null> =>
    (
      await stack.sql(`SELECT 'skillyard/' || object_key AS key FROM blobs WHERE id = $1`, [artifacts[0].id])
    )[0].key;
  const installGuide = (admin: Api, name: string, files = {}) =>
    admin.install({ 'SKILL.md': `---\nname: ${name}\ndescription: A guide\n---\nRead the table.`, ...files });
  const readGuide = (admin: Api, skill: any, path?: string) => admin.call(skill.tools[0].name, { path });

  // The install starts without S3, and stores what a release before S3 would have.
  beforeAll(async () => {
    upstream = await startUpstream(({ url }, response) => {
      response.setHeader('content-type', 'application/zip');
      if (url === '/endless') response.write(FILE);
      else response.end(FILE.subarray(0, Number(url.slice(1))));
    });
    const starting = startSeaweed().then((started) => (s3 = started));
    stack = await Stack.start({ SKILLYARD_SANDBOX: 'bubblewrap', SKILLYARD_EXPIRY_MS: '300' });
    const admin = await stack.tenant();
    await installGuide(admin, 'old', { 'table.txt': TABLE });
    old = { admin, call: await download(admin, 2 * MIB) };
    await Promise.all([starting, stack.stop()]);
    Object.assign(stack.env, s3.settings());
    await Promise.all([stack.addGateway(), stack.addWorker()]);
    old.admin = admin.at(stack);
  }, 120_000);
  afterEach(() => s3.setDown(false));
  afterAll(() => Promise.all([stack?.stop(), s3?.stop()]));

  test('what Postgres held before stays readable', async () => {
    expect(await findKey(old.call)).toBeNull();
    expect(await digestAt(old.admin, old.call)).toBe(hash('sha256', FILE.subarray(0, 2 * MIB)));
    const skill = await old.admin.get('/v1/skills/old');
    const { files } = await old.admin.get(`/v1/skills/old/versions/${skill.digest}/files`);
    expect(files['table.txt'] === TABLE).toBe(true);
  });

  test.each([0, 1, 5 * MIB, FILE.length])('an artifact of %d bytes is kept in S3 alone', async (size) => {
    const admin = await stack.tenant();
    const call = await download(admin, size);
    const digest = hash('sha256', FILE.subarray(0, size));
    expect(hash('sha256', await s3.read((await findKey(call))!))).toBe(digest);
    expect(await digestAt(admin, call)).toBe(digest);
    expect(await stack.sql('SELECT FROM blob_chunks WHERE tenant_id = $1', [admin.tenantId])).toEqual([]);
  });

  test('a bundle is kept in S3, but for a copy of its small files', async () => {
    const admin = await stack.tenant();
    const given = { 'a.txt': TABLE, 'empty.txt': '', 'z.txt': `z${TABLE}` };
    const { digest } = await installGuide(admin, 'guide', given);
    const { files } = await admin.get(`/v1/skills/guide/versions/${digest}/files`);
    for (const [path, text] of Object.entries(given))
      expect(hash('sha256', files[path])).toBe(hash('sha256', text));
    expect((await s3.keys()).filter((key) => key.includes(admin.tenantId))).toHaveLength(1);
    const copied =
      'SELECT path FROM skill_files WHERE tenant_id = $1 AND content IS NOT NULL ORDER BY lower(path)';
    expect(await stack.sql(copied, [admin.tenantId])).toEqual([{ path: 'empty.txt' }, { path: 'SKILL.md' }]);
  });

  test('expiry and erasure delete the objects, and no others', async () => {
    const admin = await stack.tenant();
    const before = await s3.keys();
    await installGuide(admin, 'guide');
    const calls = [
      await download(admin, 1),
      await download(admin, 2, { user: 'ada' }),
      await download(admin, 3),
    ];
    const [expired, adas, kept] = await Promise.all(calls.map(findKey));
    await stack.sql(`UPDATE calls SET created_at = now() - interval '31 days' WHERE id = $1`, [calls[0].id]);
    await until(async () => !(await s3.keys()).includes(expired!));
    expect(await s3.keys()).toContain(adas);
    await admin.ok('DELETE', '/v1/users/ada');
    await until(async () => !(await s3.keys()).includes(adas!));
    expect(await s3.keys()).toContain(kept);

    s3.setDown(true);
    await stack.operator.ok('DELETE', `/v1/tenants/${admin.tenantId}`);
    expect(await s3.keys()).toContain(kept);
    s3.setDown(false);
    await until(async () => (await stack.sql('SELECT FROM loose_objects')).length === 0);
    expect(await s3.keys()).toEqual(before);
  });

  test('redaction leaves only the masked text in S3', async () => {
    const admin = await stack.tenant();
    await admin.ok('PUT', '/v1/policy', { rules: [], redact: { detect: ['card'] } });
    const call = await admin.call('echo', { message: `${CARD} ${'and so on '.repeat(1000)}` });
    const unmasked = (await findKey(call))!;
    expect(String(await s3.read(unmasked))).toContain(CARD);
    await stack.sql(`UPDATE calls SET finished_at = now() - interval '20 s' WHERE id = $1`, [call.id]);
    await until(async () => (await admin.get(`/v1/calls/${call.id}`)).redacted);
    await until(async () => !(await s3.keys()).includes(unmasked));
    const masked = String(await s3.read((await findKey(call))!));
    expect(masked).toMatch(/^\[\D+\] and so on/);
    expect(await admin.get(call.artifacts[0].url)).toBe(masked);
  });

  test('while S3 is down, calls that make no files go on, and the others say so', async () => {
    const admin = await stack.tenant();
    const earlier = await download(admin, 10);
    const used = await installGuide(admin, 'used', { 'table.txt': TABLE });
    const unused = await installGuide(admin, 'unused', { 'table.txt': TABLE });
    await readGuide(admin, used, 'table.txt');
    await stack.waitForSandboxStatus();
    s3.setDown(true);

    const message = 'long '.repeat(5000);
    const long = await admin.call('echo', { message });
    expect(long).toMatchObject({ status: 'succeeded', truncated: true });
    expect(await admin.get(long.artifacts[0].url)).toBe(message);
    expect((await readGuide(admin, unused)).output).toContain('Read the table.');
    expect(await digestAt(admin, await readGuide(admin, used, 'table.txt'))).toBe(hash('sha256', TABLE));

    const failed = { status: 'failed', error: { code: 'storage_unavailable' } };
    expect(await readGuide(admin, unused, 'table.txt')).toMatchObject(failed);
    expect(await download(admin, 10)).toMatchObject({ ...failed, artifacts: [] });
    expect(await admin.call('shell', { command: 'echo kept | tee out/a.txt' })).toMatchObject({
      ...failed,
      output: expect.stringMatching(/kept\n[^]*The tool ran, but a.txt could not be kept/),
    });
    expect(await admin.get('/v1/files/out/a.txt')).toBe('kept\n');
    const refusal = await admin.send('GET', earlier.artifacts[0].url);
    expect(refusal).toMatchObject({ status: 503, body: { code: 'storage_unavailable' } });
    expect(refusal.headers.get('content-disposition')).toBeNull();
    await expect(installGuide(admin, 'new')).rejects.toThrow(/503.*storage_unavailable/);

    s3.setDown(false);
    expect(await download(admin, 10)).toMatchObject({ status: 'succeeded' });
  });

  test("of the objects that the database does not know, only this install's expired artifacts are swept", async () => {
    const [{ id }] = await stack.sql('SELECT id FROM installation');
    const aged = (days: number) => uuid({ msecs: Date.now() - days * DAY_MS });
    const referred = `${id}/artifacts/${aged(50)}`;
    await stack.sql(`INSERT INTO loose_objects VALUES ($1, 'infinity', true)`, [referred]);
    await stack.sql('UPDATE blobs SET object_key = $1 WHERE call_id = $2', [referred, old.call.id]);
    const kept = [
      referred,
      `${id}/artifacts/${aged(29)}`,
      `${id}/bundles/${randomUUID()}/${aged(40)}`,
      `${randomUUID()}/artifacts/${aged(40)}`,
    ].map((key) => `skillyard/${key}`);
    const expired = `skillyard/${id}/artifacts/${aged(40)}`;
    for (const key of [...kept, expired]) await s3.write(key, 'x');
    await until(async () => !(await s3.keys()).includes(expired));
    expect(await s3.keys()).toEqual(expect.arrayContaining(kept));
  });

  test('doctor checks the bucket, with the credentials in the URL', async () => {
    const doctor = async (secret: string) => {
      const settings = s3.settings('checked');
      const SKILLYARD_S3_URL = settings.SKILLYARD_S3_URL.replace('//', `//skillyard:${secret}@`);
      return (await runCli(['doctor'], { ...settings, SKILLYARD_S3_URL, SKILLYARD_URL: stack.url })).stdout;
    };
    const [right, wrong] = await Promise.all([doctor('open%2Fsesame'), doctor('open-barley')]);
    expect(right).toMatch(/s3 +ok +s3:\/\/files\/checked\//);
    expect(wrong).toMatch(/s3 +FAULT .*SignatureDoesNotMatch.*SKILLYARD_S3_URL/);
    expect(right + wrong).not.toMatch(/sesame|barley/);
    expect(await s3.keys('checked/')).toEqual([]);
  });

  test('a worker that is killed during an upload leaves no row, and its parts are swept', async () => {
    const admin = await stack.tenant();
    await download(admin, 'endless', { waitMs: 0 });
    await until(async () => (await s3.uploads()).length === 1);
    await stack.workers.at(-1)!.stop('SIGKILL');
    expect(await stack.sql('SELECT FROM blobs WHERE tenant_id = $1', [admin.tenantId])).toEqual([]);
    const [{ key }] = await stack.sql(
      `UPDATE loose_objects SET due_at = now() WHERE due_at > now() + interval '1 hour' RETURNING key`,
    );
    // As if the kill had come just after the upload.
    await s3.write(`skillyard/${key}`, 'whole');
    await stack.addWorker();
    await until(async () => (await stack.sql('SELECT FROM loose_objects')).length === 0);
    expect(await s3.uploads()).toEqual([]);
    expect(await s3.keys()).not.toContain(`skillyard/${key}`);
    await expect(
      stack.sql('UPDATE blobs SET object_key = $1 WHERE call_id = $2', [key, old.call.id]),
    ).rejects.toThrow('given up');
  });
});
