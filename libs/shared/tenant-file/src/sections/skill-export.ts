import { extname } from 'node:path';
import { isConnector, isJsonObject, MASK, type Bundle, type SkillListing } from '#shared/contracts';
import { bundleToJson, decodeText, joinConnector, splitConnector } from '#shared/formats';
import type { ExportContext } from '../export-context.js';
import type { Written } from '../schema.js';
import { downloadFiles } from './skill-sources.js';

type ConnectorEntry = Written<'connectors'>[number];

const EMPTY_BY_DEFAULT = ['exclude', 'mcp.args', 'mcp.env', 'mcp.secrets'];

const isDefault = (path: string[], value: unknown): boolean =>
  EMPTY_BY_DEFAULT.includes(path.join('.')) && Object.keys(value as object).length === 0;

/** Leaves out defaults, and names a variable for each text that the gateway masked. */
function toExportedSettings(value: unknown, words: string[], exporting: ExportContext): unknown {
  if (Array.isArray(value))
    return value.map((item, index) => toExportedSettings(item, [...words, String(index)], exporting));
  if (isJsonObject(value)) {
    const fields = Object.entries(value).filter(([key, item]) => !isDefault([...words.slice(1), key], item));
    return Object.fromEntries(
      fields.map(([key, item]) => [key, toExportedSettings(item, [...words, key], exporting)]),
    );
  }
  if (typeof value !== 'string' || !value.includes(MASK)) return value;
  const variable = exporting.variables.add('CONNECTOR', ...words);
  exporting.warnings.push(
    `${words.join('.')} seems to hold a credential. Set ${variable.env} to all of "${value}".`,
  );
  return variable;
}

function exportFiles(exporting: ExportContext, skill: SkillListing, files: Bundle): ConnectorEntry {
  const { name } = skill;
  const section = isConnector(skill) ? 'connectors' : 'skills';
  const connector = splitConnector(skill, files);
  const warnIfMasked = (path: string, content: Uint8Array): void => {
    if (isConnector(skill) && decodeText(content).includes(MASK))
      exporting.warnings.push(`${path} of ${name} has "${MASK}" in place of what seems to be a credential.`);
  };
  if (connector && !(connector.document && exporting.isInline)) {
    const settings = toExportedSettings(connector.settings, [name], exporting) as ConnectorEntry;
    if (!connector.document) return settings;
    const { path, content } = connector.document;
    const openapi = `${section}/${name}${extname(path)}`;
    warnIfMasked(path, content);
    exporting.documents.set(openapi, content);
    return { openapi, ...settings };
  }
  for (const [path, content] of files) warnIfMasked(path, content);
  if (exporting.isInline)
    return bundleToJson(connector ? joinConnector(connector.settings, connector.document) : files);
  exporting.folders.set(`${section}/${name}`, files);
  return { path: `${section}/${name}` };
}

export async function exportSkills(
  exporting: ExportContext,
): Promise<{ skills: Written<'skills'>; connectors: Written<'connectors'> }> {
  const { client } = exporting;
  const { skills: origins } = await client.get('/api/marketplace/installed');
  const [skills, connectors]: [Written<'skills'>, Written<'connectors'>] = [[], []];
  for (const skill of await client.list('/v1/skills')) {
    const { name } = skill;
    const switches = {
      enabled: skill.enabled ? undefined : false,
      repeatable: skill.repeatable || undefined,
    };
    const origin = origins.find((candidate) => candidate.name === name);
    if (skill.shared) {
      if (skill.schedules) skills.push({ name, shared: true, schedules: true });
    } else if (origin) {
      skills.push({ name, marketplace: origin.version, publisher: origin.publisher, ...switches });
    } else {
      const source = exportFiles(exporting, skill, await downloadFiles(client, skill));
      (isConnector(skill) ? connectors : skills).push({
        name,
        ...switches,
        confined: skill.confined || undefined,
        ...source,
      });
    }
  }
  return { skills, connectors };
}
