import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { asObject, isLargerThan, KIB, type JsonObject } from '#shared/contracts';

/** Far more than is shown of instructions, so that a secret at the end of that part is still whole when it is masked. */
const MAX_HANDSHAKE_CHARS = 64 * KIB;
const MAX_MEMBER_CHARS = 4 * KIB;
const USED_MEMBERS = ['protocolVersion', 'supportedVersions', 'resultType', 'ttlMs', 'cacheScope'];
const USED_CAPABILITIES = ['tools', 'prompts', 'resources', 'completions', 'logging', 'tasks', 'extensions'];

/** A member that is too large becomes an empty object. */
function pickSmall(from: JsonObject, names: string[]): JsonObject {
  return Object.fromEntries(
    names
      .filter((name) => name in from)
      .map((name) => [name, isLargerThan(from[name], MAX_MEMBER_CHARS) ? {} : from[name]]),
  );
}

/**
 * The SDK checks an answer to `initialize` or `server/discover` in one step, and keeps it for the whole session.
 * So a large one is cut down to the parts that are used.
 */
export function trimHandshake(message: JSONRPCMessage): JSONRPCMessage {
  if (!('result' in message) || !isLargerThan(message.result, MAX_HANDSHAKE_CHARS)) return message;
  const given = asObject(message.result);
  const result = {
    ...pickSmall(given, USED_MEMBERS),
    capabilities: pickSmall(asObject(given.capabilities), USED_CAPABILITIES),
    serverInfo: { name: '', version: '' },
    // Copied, since a slice keeps the whole string in memory.
    ...(typeof given.instructions === 'string' && {
      instructions: structuredClone(given.instructions.trim().slice(0, MAX_HANDSHAKE_CHARS)),
    }),
  };
  return { ...message, result };
}
