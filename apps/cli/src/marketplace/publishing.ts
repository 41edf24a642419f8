import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Schemas } from '#shared/sdk';
import { loadConfig } from '#platform/config';
import type { Bundle } from '#shared/contracts';
import { readSkill } from '../skills/bundles.js';

export const defaultKeyFile = (): string => join(loadConfig().home, 'publisher.pem');

export async function readKey(file: string): Promise<KeyObject> {
  if (!existsSync(file))
    throw new Error(`There is no signing key at ${file}. Make one: skillyard marketplace keygen`);
  const pem = await readFile(file);
  const key = pem.includes('PRIVATE KEY') ? createPrivateKey(pem) : undefined;
  if (key?.asymmetricKeyType !== 'ed25519') throw new Error(`${file} is not an Ed25519 private key in PEM.`);
  return key;
}

/** Never replaces a key, which installers have pinned. Returns whether a key was created. */
export async function ensureKey(file: string): Promise<boolean> {
  if (existsSync(file)) return false;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  const pem = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });
  await writeFile(file, pem, { mode: 0o600, flag: 'wx' });
  return true;
}

/** A skill's files at the top of the bundle, less what its `.feralignore` names. */
async function publishedFiles(path: string): Promise<Bundle> {
  const [{ loadSkill, decodeText, unwrap }, { default: ignore }] = await Promise.all([
    import('#shared/formats'),
    import('ignore'),
  ]);
  const { files, folder } = unwrap(await readSkill(path));
  const ignored = ignore().add(decodeText(files.get('.feralignore') ?? new Uint8Array()));
  const kept = new Map([...files].filter(([name]) => !ignored.ignores(name)));
  try {
    loadSkill(kept);
    return kept;
  } catch {
    // The skill may be named after its folder. A broken skill is reported by the check that follows.
    return new Map([...kept].map(([name, content]) => [`${folder ?? 'skill'}/${name}`, content]));
  }
}

function assertKeyIsAbsent(files: Bundle, key: KeyObject): void {
  const pemBody = key.export({ format: 'der', type: 'pkcs8' }).toString('base64');
  for (const [path, content] of files)
    if (Buffer.from(content).includes(pemBody))
      throw new Error(`The signing key is among the skill's files, as ${path}. Move it out.`);
}

export async function signedArchive(
  path: string,
  key: KeyObject,
): Promise<{ bundle: Blob; signature: string }> {
  const { pack, signArchive } = await import('#shared/formats');
  const files = await publishedFiles(path);
  assertKeyIsAbsent(files, key);
  const archive = await pack(files);
  return { bundle: new Blob([archive]), signature: signArchive(archive, key) };
}

export function toForm(bundle: Blob, fields: Omit<Schemas['PublicationForm'], 'bundle'>): FormData {
  const form = new FormData();
  form.set('bundle', bundle, 'bundle.tar.gz');
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  return form;
}
