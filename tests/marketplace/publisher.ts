import { generateKeyPairSync, hash, sign } from 'node:crypto';
import { pack } from '../../libs/shared/formats/src/index.js';
import type { Api } from '../support/api.js';

export type Files = Record<string, string | object>;

export const packFiles = (files: Files) =>
  pack(
    new Map(
      Object.entries(files).map(([path, file]) => [
        path,
        Buffer.from(typeof file === 'string' ? file : JSON.stringify(file)),
      ]),
    ),
  );

/** Signs as FERAL's registry expects, with none of the product's code. */
export function newSigner() {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  return {
    key: publicKey.export({ format: 'der', type: 'spki' }).subarray(-32).toString('hex'),
    sign: (archive: Uint8Array) =>
      sign(null, Buffer.from(hash('sha256', archive)), privateKey).toString('base64'),
  };
}

export const httpSkill = (name: string, url: string, extra: object = {}): Files => ({
  'manifest.json': {
    skill_id: name,
    description: `About ${name}`,
    endpoints: [{ id: 'get', url, description: 'Gets.' }],
    ...extra,
  },
});

export async function upload(admin: Api, archive: Uint8Array, signature: string, manifest: object) {
  const form = new FormData();
  form.set('bundle', new Blob([new Uint8Array(archive)]), 'bundle.tar.gz');
  form.set('signature', signature);
  form.set('manifest_json', JSON.stringify({ kind: 'skill', ...manifest }));
  const encoded = new Response(form);
  return admin.send('POST', '/api/v1/publish', await encoded.bytes(), Object.fromEntries(encoded.headers));
}

export const preview = (admin: Api, id: string) =>
  admin.send('POST', '/api/marketplace/preview', { kind: 'skill', id });

export const spend = (admin: Api, id: string, token?: unknown) =>
  admin.send('POST', '/api/marketplace/install', { kind: 'skill', id, install_token: token });

export const install = async (admin: Api, id: string) =>
  spend(admin, id, (await preview(admin, id)).body.install_token);
