import { isIgnoredPath, withoutVenvs, type InstalledSkill, type SkillFiles } from '#shared/contracts';
import { api } from '../api/client';

const POLL_MS = 2000;

async function readUpload(files: File[]): Promise<Blob | SkillFiles> {
  const [first] = files;
  if (!first) throw new Error('Choose an archive, a file or a folder.');
  if (files.length === 1 && /\.(zip|tgz|gz)$/i.test(first.name)) return first;
  const named = withoutVenvs(new Map(files.map((file) => [file.webkitRelativePath || file.name, file])));
  const entries = [...named]
    .filter(([name]) => !isIgnoredPath(name))
    .map(async ([name, file]) => [name, { base64: (await file.bytes()).toBase64() }] as const);
  return { files: Object.fromEntries(await Promise.all(entries)) };
}

/** Also waits out an install that outlasts its request. */
export async function install(files: File[]): Promise<InstalledSkill> {
  const reply = await api.post('/v1/skills', {
    body: await readUpload(files),
  });
  if ('name' in reply) return reply;
  for (;;) {
    const { skill, error } = await api.get('/v1/installations/{id}', { params: { id: reply.id } });
    if (error) throw new Error(error.message);
    if (skill) return skill;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
