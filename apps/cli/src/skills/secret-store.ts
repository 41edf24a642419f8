import type { Skillyard, Schemas } from '#shared/sdk';
import { formatSetCommand, isTooShortForCredential, type StoredSecret } from '#shared/contracts';
import { note, warn } from '../output.js';

export async function storeSecret(
  client: Skillyard,
  name: string,
  body: Schemas['NewSecret'],
): Promise<StoredSecret> {
  const stored = await client.put('/v1/secrets/{name}', { params: { name }, body });
  warn(stored);
  const sign = isTooShortForCredential(body.value)
    ? 'very short'
    : /^https?:\/\//.test(body.value) && 'a URL';
  if (sign && !stored.expose) {
    note(
      `Warning: ${name} is ${sign}, so it is probably a setting. As it is, code gets a placeholder, and its value is masked wherever a result has it. If it is no credential: ${formatSetCommand({ ...stored, expose: true })}`,
    );
  }
  return stored;
}
