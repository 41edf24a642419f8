import ignore from 'ignore';
import { create, WriteEntry } from 'tar/core';
import type { InstalledSkill } from '#shared/contracts';
import { api, hasStatus } from '../api/client';
import { FieldError } from '../api/error-wording';
import type { SigningKey } from './signing';

type Files = [path: string, content: Uint8Array][];

/** The files without their folder, less what `.feralignore` names. */
async function readPublished(chosen: Map<string, File>, folder: string, key: SigningKey): Promise<Files> {
  const ignored = ignore().add((await chosen.get(`${folder}.feralignore`)?.text()) ?? '');
  const files: Files = [];
  for (const [fullPath, file] of chosen) {
    const path = fullPath.slice(folder.length);
    if (ignored.ignores(path)) continue;
    if (key.isIn(await file.text()))
      throw new FieldError({ path: 'key', message: `is among the skill's files, as ${path}. Move it out` });
    files.push([path, new Uint8Array(await file.arrayBuffer())]);
  }
  return files;
}

async function packAndCheck(files: Files, folder = ''): Promise<{ bundle: Blob; skill: InstalledSkill }> {
  const entries = files.map(
    ([path, content]) => new WriteEntry({ path: folder + path, mode: 0o644, mtime: new Date(0) }, content),
  );
  const bundle = await new Response(create({ gzip: true, portable: true }, entries)).blob();
  return { bundle, skill: await api.post('/v1/skills/check', { body: bundle }) };
}

/** Packs, signs and submits a skill. Gives its name and version in the registry, and the warnings about its files. */
export async function publish(
  chosen: Map<string, File>,
  key: SigningKey,
  givenVersion?: string,
): Promise<{ name: string; version: string; warnings?: string[] }> {
  const [firstPath = ''] = chosen.keys();
  const folder = firstPath.slice(0, firstPath.indexOf('/') + 1);
  const files = await readPublished(chosen, folder, key);
  // FERAL's clients expect the files at the top, but a skill may be named after its folder.
  const { bundle, skill } = await packAndCheck(files).catch((error: unknown) => {
    if (!folder || !hasStatus(error, 422)) throw error;
    return packAndCheck(files, folder);
  });
  const { name, description } = skill;
  const version = givenVersion ?? skill.version;
  const form = new FormData();
  form.set('bundle', bundle, 'bundle.tar.gz');
  form.set('signature', await key.sign(bundle));
  form.set('manifest_json', JSON.stringify({ kind: 'skill', name, skill_id: name, version, description }));
  const { warnings } = await api.post('/api/v1/publish', { body: form });
  return { name, version, warnings };
}
