import { hash } from 'node:crypto';
import { extname } from 'node:path';
import {
  CONNECTOR_FILE,
  isConnector,
  type Bundle,
  type ConnectorSettings,
  type JsonObject,
  type Skill,
} from '#shared/contracts';
import { readConnectorSettings } from './connector-settings.js';
import { findFile, type File } from './reading/files.js';

type SkillIdentity = Pick<Skill, 'name' | 'format'>;

/** A connector that is only its settings and at most one document. Undefined for any other skill. */
export function splitConnector(
  skill: SkillIdentity,
  files: Bundle,
): { settings: Omit<ConnectorSettings, 'openapi'>; document?: File } | undefined {
  if (!isConnector(skill)) return undefined;
  const settingsPath = findFile(files, CONNECTOR_FILE)?.path;
  const others = [...files].flatMap(([path, content]) => (path === settingsPath ? [] : { path, content }));
  if (others.length > (skill.format === 'openapi' ? 1 : 0)) return undefined;
  const { openapi, name, ...settings }: ConnectorSettings = readConnectorSettings(files) ?? { exclude: [] };
  return { settings: { name: skill.name, ...settings }, document: others[0] };
}

/** The reverse of `splitConnector`. */
export function joinConnector(settings: object, document?: File): Bundle {
  const openapi = document && `openapi${extname(document.path)}`;
  const files = new Map<string, Uint8Array>([
    [CONNECTOR_FILE, Buffer.from(JSON.stringify({ ...settings, openapi }, null, 2))],
  ]);
  return document && openapi ? files.set(openapi, document.content) : files;
}

/** A skill's parts by name, for comparing. How a connector's settings are written, and its document named, is left out. */
export function summarizeContent(skill: SkillIdentity, files: Bundle): JsonObject {
  const connector = splitConnector(skill, files);
  if (!connector) return Object.fromEntries([...files].map(([path, bytes]) => [path, hash('sha256', bytes)]));
  return { ...connector.settings, openapi: connector.document && hash('sha256', connector.document.content) };
}
