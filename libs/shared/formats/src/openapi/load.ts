import {
  decodeStrictly,
  CONNECTOR_FILE,
  connectorSettingsSchema,
  higherTier,
  errorMessage,
  asObject,
  authAlternatives,
  type Bundle,
  type HttpBinding,
  type JsonObject,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { asText } from '../reading/documents.js';
import { badFile } from '../reading/files.js';
import {
  listUnmatchedGlobWarnings,
  passesToolFilter,
  isTcpOnly,
  declareAuthSecrets,
  readConnectorSettings,
} from '../connector-settings.js';
import { findDocument, dereferenceOrEmpty, readDocument, asString } from './document.js';
import { rewriteExtensions } from './extensions.js';
import { filterNames, listOperations, listParameters, type Entry } from './operations.js';
import { listParameterWarnings } from './parameter-warnings.js';
import { buildLayout } from './request-layout.js';
import { formerNameFromTitle, nameFromTitle } from './names.js';
import { createSecurityReader } from './security.js';
import { findServer, joinAddress } from './servers.js';
import { upgradedOperation } from './swagger.js';

const MAX_DESCRIPTION = 1000;
const MAX_WARNINGS = 20;

/** A generated document may repeat one mistake in every operation. */
const capWarnings = (warnings: string[]): string[] =>
  warnings.length > MAX_WARNINGS
    ? [...warnings.slice(0, MAX_WARNINGS), `There are ${warnings.length - MAX_WARNINGS} more such warnings.`]
    : warnings;

function describeOperation({ method, path, operation }: Entry): string {
  const parts = new Set(
    [asString(operation.summary).trim(), asString(operation.description).trim()].filter(Boolean),
  );
  return [...parts].join('\n').slice(0, MAX_DESCRIPTION).toWellFormed() || `${method} ${path}`;
}

/** An OpenAPI 3 or Swagger 2 document, with optional settings beside it. Each operation is a tool. */
export function loadOpenApi(bundle: Bundle, _folder?: string, installedName?: string): Skill | undefined {
  const given = isTcpOnly(bundle) ? undefined : readConnectorSettings(bundle);
  const file = findDocument(bundle, given);
  if (!file) {
    if (given) throw badFile(CONNECTOR_FILE, 'needs "mcp", or an OpenAPI document beside it.');
    return undefined;
  }
  const settings = given ?? connectorSettingsSchema.parse({});
  const warnings: string[] = [];
  const document = readDocument(bundle, file, warnings);
  rewriteExtensions(document);
  const info = asObject(document.info);
  const preferredName = settings.name ?? nameFromTitle(info.title);
  const formerName = settings.name ?? formerNameFromTitle(asString(info.title));
  const name = installedName ?? preferredName;
  if (!name)
    throw badFile(file, `has no info.title to name the skill after. Give "name" in ${CONNECTOR_FILE}.`);
  if (decodeStrictly(bundle.get(file) ?? new Uint8Array()) === undefined)
    warnings.push(`${file} is not UTF-8, so some of its characters are lost. Save it as UTF-8.`);
  const all = listOperations(document, warnings);
  const kept = all.filter((entry) => passesToolFilter(settings, filterNames(entry)));
  const entries = kept.filter(({ omission }) => !omission);
  const omissions = kept.flatMap(({ omission }) => omission ?? []);
  warnings.push(...capWarnings(omissions));
  warnings.push(...listUnmatchedGlobWarnings(settings, all.flatMap(filterNames)));
  if (entries.length === 0) {
    if (omissions[0]) throw badFile(file, `has no operation that can be called. ${omissions[0]}`);
    throw badFile(file, given ? 'has no operation that the filter keeps.' : 'has no operations.');
  }
  const securityFor = createSecurityReader(
    document,
    name,
    entries.map(({ operation }) => operation),
  );

  const parameterWarnings: string[][] = [];
  const tools = entries.map((entry): Tool & { binding: HttpBinding } => {
    const { id, method, path } = entry;
    const base =
      settings.baseUrl ?? findServer(document, [entry.operation, entry.item], settings.documentUrl);
    if (!base)
      throw badFile(
        file,
        `names no full server address. Give "baseUrl" in ${CONNECTOR_FILE}, or the "documentUrl" that it came from.`,
      );
    const readOnly = ['GET', 'HEAD'].includes(method);
    const tier = higherTier(readOnly ? 'MONITORED' : 'CONTROLLED', settings.tier ?? 'SAFE');
    const tool = { id, description: describeOperation(entry), tier, lane: 'in-process', readOnly } as const;
    const binding = { runtime: 'http', method, url: joinAddress(base, path) } as const;
    try {
      const parameters = listParameters(document, entry);
      const operation: JsonObject = document.swagger
        ? upgradedOperation(document, entry.operation, parameters)
        : { ...entry.operation, parameters };
      const security = settings.auth ? [[{ ...settings.auth, secret: name }]] : securityFor(operation, base);
      const credentialParameters = security
        .flat()
        .flatMap((auth) => ('name' in auth ? `${auth.type}:${auth.name.toLowerCase()}` : []));
      const body = dereferenceOrEmpty(document, operation.requestBody);
      if (method === 'HEAD' && body.required === true)
        warnings.push(`${id} is sent without its body, which a HEAD request cannot have.`);
      const sendsBody = method !== 'HEAD' && (method !== 'GET' || 'content' in body);
      const sent = sendsBody ? operation : { ...operation, requestBody: undefined };
      const { layout, inputSchema } = buildLayout(document, entry, sent, credentialParameters);
      parameterWarnings.push(
        listParameterWarnings(document, { id, url: binding.url }, parameters, credentialParameters),
      );
      return { ...tool, inputSchema, binding: { ...binding, argumentsIn: layout, security } };
    } catch (error) {
      warnings.push(`${id} cannot be called. ${errorMessage(error)}`);
      return {
        ...tool,
        inputSchema: { type: 'object' },
        binding: { ...binding, argumentsIn: 'query' },
        unavailable: errorMessage(error),
      };
    }
  });
  warnings.push(...capWarnings(parameterWarnings.flat()));

  return {
    name,
    ...(name !== preferredName && { preferredName }),
    ...(formerName && formerName !== name && { formerName }),
    version: /^[\w.+-]{1,64}$/.exec(asText(info.version))?.[0] ?? '0',
    format: 'openapi',
    description:
      settings.description ??
      (asString(info.description) || asString(info.title)).slice(0, MAX_DESCRIPTION).toWellFormed(),
    tools,
    secrets: declareAuthSecrets(
      tools.flatMap(({ binding }) =>
        authAlternatives(binding)
          .flat()
          .map((auth) => ({ auth, url: binding.url })),
      ),
    ),
    warnings,
  };
}
