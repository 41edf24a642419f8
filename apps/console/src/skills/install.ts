import type { InstallResult, SkillFiles } from '#shared/contracts';
import { api } from '../api/client';
import type { SwitchesQuery } from './install-switches';

const POLL_MS = 2000;

function readBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ''));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
}

async function encodeFiles(files: Map<string, File>): Promise<SkillFiles> {
  const entries = [...files].map(async ([path, file]) => [path, { base64: await readBase64(file) }] as const);
  return { files: Object.fromEntries(await Promise.all(entries)) };
}

/** Also waits out an install that outlasts its request. */
export async function install(
  upload: File | Map<string, File>,
  query: SwitchesQuery,
): Promise<InstallResult> {
  const reply = await api.post('/v1/skills', {
    body: upload instanceof File ? upload : await encodeFiles(upload),
    query,
  });
  if ('name' in reply) return reply;
  for (;;) {
    const { skill, error } = await api.get('/v1/installations/{id}', { params: { id: reply.id } });
    if (error) throw new Error(error.message);
    if (skill) return skill;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
