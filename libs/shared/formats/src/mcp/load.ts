import {
  CONNECTOR_FILE,
  isMisspelling,
  listReferences,
  type Bundle,
  type ConnectorSettings,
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

const MAX_REFERENCE_WARNINGS = 10;
/** The worker sets these for every skill. */
const RESERVED_VARIABLES = ['SKILL_DIR', 'PYTHONUSERBASE', 'PYTHONPATH'];

const toDeclaredSecrets = (hostsByName: Record<string, string[]> = {}): DeclaredSecret[] =>
  Object.entries(hostsByName).map(([name, hosts]) => ({ name, hosts }));

/** References to no secret, and a remote server's secrets with no reference. A command gets its own as variables. */
function listReferenceWarnings(
  mcp: NonNullable<ConnectorSettings['mcp']>,
  { headers = {}, secrets }: ConnectorSettings,
): string[] {
  const isRemote = 'url' in mcp;
  const texts = isRemote ? [mcp.url, ...Object.values(headers)] : [...mcp.args, ...Object.values(mcp.env)];
  const referenced = new Set(texts.flatMap(listReferences));
  const declared = new Set(Object.keys({ ...secrets, ...(!isRemote && mcp.secrets) }));
  const unknown = [...referenced.difference(declared)].slice(0, MAX_REFERENCE_WARNINGS);
  const unsent = isRemote ? [...declared.difference(referenced)].slice(0, MAX_REFERENCE_WARNINGS) : [];
  return [
    ...unknown.map((name) => {
      const meant = declared.values().find((known) => isMisspelling(name, known));
      return `${CONNECTOR_FILE}: \${${name.slice(0, 200)}} names no secret under "secrets", so it is sent as it is written.${meant ? ` The nearest is ${meant}.` : ''}`;
    }),
    ...unsent.map(
      (name) =>
        `${CONNECTOR_FILE}, secrets: ${name} is never sent. Write \${${name}} in the address or a header.`,
    ),
  ];
}

function listReplacedVariableWarnings(env: Record<string, string>, secrets: DeclaredSecret[]): string[] {
  const declared = new Set(secrets.map(({ name }) => name));
  return Object.entries(env)
    .flatMap(([name, text]) => {
      if (RESERVED_VARIABLES.includes(name)) return `${name} has no effect, as Skillyard sets it.`;
      if (!declared.has(name) || listReferences(text).some((secret) => declared.has(secret))) return [];
      return `${name} is replaced by the secret of that name. Write \${${name}} where the secret belongs in it.`;
    })
    .slice(0, MAX_REFERENCE_WARNINGS)
    .map((warning) => `${CONNECTOR_FILE}, mcp.env: ${warning}`);
}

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
    warnings: [...listUnusedMcpSettingWarnings(settings), ...listReferenceWarnings(mcp, settings)],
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
  const warnings = [...skill.warnings, ...listReplacedVariableWarnings(mcp.env, secrets)];
  return { ...skill, secrets, warnings, discovery: { lane: 'sandbox', binding, volatile: true } };
}
