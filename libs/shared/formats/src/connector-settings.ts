import { z } from 'zod';
import {
  asObject,
  CONNECTOR_FILE,
  connectorSettingsSchema,
  matchesToolGlob,
  runsCode,
  tierSchema,
  unknownNameWarning,
  type Bundle,
  type ConnectorSettings,
  type DeclaredSecret,
  type HttpAuth,
  type Skill,
} from '#shared/contracts';
import { readJson, validateDocument } from './reading/documents.js';
import { badFile, findFile } from './reading/files.js';

const MAX_FILTER_WARNINGS = 10;

const MCP_SETTINGS = ['timeoutMs', 'headers', 'secrets', 'workspace'] as const;
const OPENAPI_SETTINGS = ['openapi', 'documentUrl', 'baseUrl'] as const;

const lenientSettingsSchema = connectorSettingsSchema.extend({
  tier: z.string().trim().toUpperCase().pipe(tierSchema).optional(),
});

export function readConnectorSettings(bundle: Bundle): ConnectorSettings | undefined {
  const file = findFile(bundle, CONNECTOR_FILE);
  const settings = file && validateDocument(readJson(file), lenientSettingsSchema);
  const misplacedSetting = !settings?.mcp && MCP_SETTINGS.find((name) => settings?.[name] !== undefined);
  if (misplacedSetting) throw badFile(CONNECTOR_FILE, `${misplacedSetting}: is for an MCP server.`);
  return settings;
}

/** The settings beside `mcp` that its kind of server does not use. */
export function listUnusedMcpSettingWarnings(settings: ConnectorSettings): string[] {
  const warnings = OPENAPI_SETTINGS.filter((name) => settings[name] !== undefined).map(
    (name) => `${CONNECTOR_FILE}, ${name}: is for an OpenAPI document, so it has no effect beside "mcp".`,
  );
  if (settings.workspace && settings.mcp && 'url' in settings.mcp)
    warnings.push(
      `${CONNECTOR_FILE}, workspace: is for a command, so it has no effect on a server with a URL.`,
    );
  return warnings;
}

/** Such a `connector.json` belongs to a skill of another format. */
export function isTcpOnly(bundle: Bundle): boolean {
  const file = findFile(bundle, CONNECTOR_FILE);
  return Object.keys(asObject(file && readJson(file).value)).join() === 'tcp';
}

/** The addresses that a skill of any format asks for in its `connector.json`. */
export function readTcp(skill: Skill, bundle: Bundle): Pick<Skill, 'tcp'> {
  const tcp = readConnectorSettings(bundle)?.tcp;
  if (!tcp?.length) return {};
  if (!runsCode(skill)) throw badFile(CONNECTOR_FILE, 'tcp: is for a command or a skill with code.');
  return { tcp };
}

/** Whether the filter keeps a tool that goes by any of these names. */
export function passesToolFilter({ include = ['*'], exclude }: ConnectorSettings, names: string[]): boolean {
  const fits = (glob: string): boolean =>
    names.some((name) => matchesToolGlob(glob.toLowerCase(), name.toLowerCase()));
  return include.some(fits) && !exclude.some(fits);
}

/** A misspelt `exclude` would leave in the very tool that was to be left out. */
export function listUnmatchedGlobWarnings(
  { include = [], exclude }: ConnectorSettings,
  names: string[],
): string[] {
  const lowered = names.map((name) => name.toLowerCase());
  return Object.entries({ include, exclude }).flatMap(([field, globs]) =>
    globs
      .values()
      .filter((glob) => !lowered.some((name) => matchesToolGlob(glob.toLowerCase(), name)))
      .take(MAX_FILTER_WARNINGS)
      .map((glob) =>
        unknownNameWarning(`${CONNECTOR_FILE}, ${field}`, glob, 'tool', [...new Set(names)].filter(Boolean)),
      )
      .toArray(),
  );
}

/** The secrets behind some credentials, each with the hosts it has to reach. */
export function declareAuthSecrets(uses: { auth: HttpAuth; url: string }[]): DeclaredSecret[] {
  return [...Map.groupBy(uses, ({ auth }) => auth.secret)].map(([name, group]) => {
    const urls = group.flatMap(({ auth, url }) => (auth.type === 'oauth2' ? [url, auth.tokenUrl] : [url]));
    // Each operation checks for the secrets that it needs.
    return { name, hosts: [...new Set(urls.map((url) => new URL(url).host))], optional: true };
  });
}
