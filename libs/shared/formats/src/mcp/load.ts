import {
  CONNECTOR_FILE,
  type Bundle,
  type DeclaredSecret,
  type HttpAuth,
  type RemoteMcpBinding,
  type Skill,
  type StdioMcpBinding,
} from '#shared/contracts';
import {
  declareAuthSecrets,
  listUnusedMcpSettingWarnings,
  readConnectorSettings,
} from '../connector-settings.js';
import { badFile } from '../reading/files.js';

const toDeclaredSecrets = (hostsByName: Record<string, string[]> = {}): DeclaredSecret[] =>
  Object.entries(hostsByName).map(([name, hosts]) => ({ name, hosts }));

/** An MCP server named in `connector.json`. Its tools are asked for at install: see `applyMcpListing`. */
export function loadMcpServer(bundle: Bundle): Skill | undefined {
  const settings = readConnectorSettings(bundle);
  if (!settings?.mcp) return undefined;
  const { mcp, name } = settings;
  if (!name) throw badFile(CONNECTOR_FILE, 'name: is required.');
  const skill = {
    name,
    version: '0',
    format: 'mcp',
    description: settings.description ?? `The tools of the MCP server ${name}.`,
    tools: [],
    warnings: listUnusedMcpSettingWarnings(settings),
  };
  const referenced = toDeclaredSecrets(settings.secrets);
  if ('url' in mcp) {
    const auth: HttpAuth | undefined = settings.auth && {
      ...settings.auth,
      secret: name,
      ...(settings.auth.type === 'oauth2' && { resource: mcp.url }),
    };
    const references = referenced.map(({ name: secret }): HttpAuth => ({ type: 'reference', secret }));
    const credentials =
      references.length > 0 ? { security: [[...(auth ? [auth] : []), ...references]] } : { auth };
    const binding: RemoteMcpBinding = {
      runtime: 'mcp',
      url: mcp.url,
      headers: settings.headers,
      ...credentials,
    };
    return {
      ...skill,
      secrets: [...declareAuthSecrets(auth ? [{ auth, url: mcp.url }] : []), ...referenced],
      // A server's tools can change while its settings do not, so a volatile discovery runs at every install.
      discovery: { lane: 'in-process', binding, volatile: true },
    };
  }
  if (settings.auth ?? settings.headers)
    throw badFile(
      CONNECTOR_FILE,
      `${settings.auth ? 'auth' : 'headers'}: is for a server with a URL. A command gets its credentials from mcp.secrets.`,
    );
  const binding: StdioMcpBinding = { runtime: 'mcp-stdio', ...mcp, workspace: settings.workspace };
  const secrets = [...toDeclaredSecrets(mcp.secrets), ...referenced];
  return { ...skill, secrets, discovery: { lane: 'sandbox', binding, volatile: true } };
}
