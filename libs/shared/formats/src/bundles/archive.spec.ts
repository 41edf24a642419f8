import { buffer } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { strToU8, zipSync } from 'fflate';
import { create, WriteEntry } from 'tar';
import { Problem } from '#shared/contracts';
import { pack, unpack } from './archive.js';

const limits = { maxBundleFiles: 3, maxUnpackedBytes: 1000 };
const buildTar = (...entries: WriteEntry[]) => buffer(create({ gzip: true }, entries));
const file = (path: string) => new WriteEntry({ path }, 'text');
const link = (path: string, linkpath: string) => new WriteEntry({ path, linkpath, type: 'SymbolicLink' });

test('packing and unpacking keeps every byte and name', async () => {
  const files = new Map([
    ['é/ü.bin', Uint8Array.of(0, 255)],
    ['empty', Uint8Array.of()],
  ]);
  const back = await unpack(await pack(files), limits);
  expect([...back].map(([path, bytes]) => [path, [...bytes]])).toEqual([
    ['é/ü.bin', [0, 255]],
    ['empty', []],
  ]);
});

test('a link to a file inside becomes a copy', async () => {
  const files = await unpack(await buildTar(file('./a/real'), link('b/alias', '../a/real')), limits);
  expect(Buffer.from(files.get('b/alias')!).toString()).toBe('text');
});

test('real settings and a virtual environment are left out', async () => {
  const ignored = ['.env', '.envrc', '.env.production', 'env/lib/a.py', 'env/lib/b.py', 'env/pyvenv.cfg'];
  const kept = ['.env.example', '.env.local.sample', 'environment.py'];
  const archive = await buildTar(
    link('env/bin/python', '/usr/bin/python3'),
    ...[...ignored, ...kept].map(file),
  );
  expect([...(await unpack(archive, limits)).keys()]).toEqual(kept);
});

test.each([
  ['a path that climbs', () => zipSync({ '../x': strToU8('') }), 'leads outside'],
  ['a Windows path that climbs', () => zipSync({ 'a\\..\\..\\x': strToU8('') }), 'leads outside'],
  ['an absolute path', () => zipSync({ '/x': strToU8('') }), 'leads outside'],
  [
    'a link out of a zip',
    () => zipSync({ x: [strToU8('../y'), { os: 3, attrs: 0o120777 << 16 }] }),
    'link that leads outside',
  ],
  ['a link out of a tar', () => buildTar(link('x', '/y')), 'link that leads outside'],
  ['too many files', () => buildTar(...['a', 'b', 'c', 'd'].map(file)), 'limit of 3 files'],
  ['too many bytes', () => zipSync({ x: new Uint8Array(1001) }), 'limit of 1000 bytes'],
  ['half an archive', async () => (await buildTar(file('a'))).subarray(0, 40), 'cannot be read'],
])('%s is refused', async (_, make, cause) => {
  await expect(unpack(await make(), limits)).rejects.toThrow(cause);
});

test('an archive with any byte changed gives files or a refusal, never a crash', async () => {
  const archives = [
    await buildTar(file('a/b'), link('c', 'a/b')),
    zipSync({ 'a/b': strToU8('text'.repeat(9)), c: strToU8('') }),
  ];
  const property = fc.asyncProperty(
    fc.constantFrom(...archives),
    fc.nat(),
    fc.nat(255),
    async (archive, at, byte) => {
      const damaged = Buffer.from(archive.with(at % archive.length, byte));
      const outcome = await unpack(damaged, limits).catch((error) => error);
      expect([Map, Problem]).toContain(outcome.constructor);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('P8: a zip whose content was damaged is refused', async () => {
  const archive = Buffer.from(zipSync({ 'main.py': strToU8('LIMIT = 100') }, { level: 0 }));
  archive.write('900', archive.indexOf('100'));
  await expect(unpack(archive, limits)).rejects.toThrow('main.py: is damaged');
});

test('P8: two files of a zip are never taken for one', async () => {
  // As Windows saves "ä.md" and "ö.md".
  const text = Buffer.from(zipSync({ 'X.md': strToU8('a'), 'Y.md': strToU8('b') })).toString('latin1');
  const archive = Buffer.from(text.replaceAll('X.md', '\x84.md').replaceAll('Y.md', '\x94.md'), 'latin1');
  await expect(unpack(archive, limits)).rejects.toThrow('not UTF-8');
});

test('P8: a plain tar that is cut inside a header is refused', async () => {
  const archive = await buffer(create({}, [file('a'), file('b')]));
  await expect(unpack(archive.subarray(0, 1100), limits)).rejects.toThrow('cut short');
  expect((await unpack(Buffer.concat([archive, Buffer.from('\n')]), limits)).size).toBe(2);
});
