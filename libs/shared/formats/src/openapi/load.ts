import { hash } from 'node:crypto';
import {
  decodeStrictly,
  CONNECTOR_FILE,
  connectorSettingsSchema,
  higherTier,
  asArray,
  errorMessage,
  asObject,
  authAlternatives,
  normalizeToolName,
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
import { findDocument, dereference, dereferenceOrEmpty, readDocument, asString } from './document.js';
import { rewriteExtensions } from './extensions.js';
import { buildLayout } from './request-layout.js';
import { formerNameFromTitle, nameFromTitle, slugify } from './names.js';
import { createSecurityReader } from './security.js';
import { findServer, joinAddress } from './servers.js';
import { upgradedOperation } from './swagger.js';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete', 'options'];
const MAX_DESCRIPTION = 1000;

interface Entry {
  id: string;
  method: string;
  path: string;
  item: JsonObject;
  operation: JsonObject;
}

/** The names by which `include` and `exclude` know an operation. */
function filterNames({ id, method, path, operation }: Entry): string[] {
  const tags = asArray(operation.tags).map((tag) => `tag:${asString(tag)}`);
  return [id, asString(operation.operationId), `${method} ${path}`, ...tags];
}

function listOperations(document: JsonObject, warnings: string[]): Entry[] {
  const taken = new Set<string>();
  return Object.entries(asObject(document.paths)).flatMap(([path, given]) => {
    if (!path.startsWith('/')) return [];
    let item: JsonObject = {};
    try {
      item = dereference(document, given);
    } catch (error) {
      warnings.push(`${path} is left out. ${errorMessage(error)}`);
    }
    return METHODS.filter((method) => item[method]).map((method) => {
      const operation = asObject(item[method]);
      const route = `${method} ${path}`;
      const plain = slugify(asString(operation.operationId), 100) || slugify(route, 100);
      const id = taken.has(normalizeToolName(plain))
        ? `${plain}_${hash('sha256', route).slice(0, 8)}`
        : plain;
      taken.add(normalizeToolName(id));
      return { id, method: method.toUpperCase(), path, item, operation };
    });
  });
}

/** The operation as OpenAPI 3 writes it, with the parameters that its path gives it. */
function normalizeOperation(document: JsonObject, { item, operation }: Entry): JsonObject {
  const all = [...asArray(item.parameters), ...asArray(operation.parameters)].map((parameter) =>
    dereference(document, parameter),
  );
  const parameters = [
    ...new Map(all.map((parameter) => [JSON.stringify([parameter.in, parameter.name]), parameter])).values(),
  ];
  return document.swagger ? upgradedOperation(document, operation, parameters) : { ...operation, parameters };
}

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
  const entries = all.filter((entry) => passesToolFilter(settings, filterNames(entry)));
  warnings.push(...listUnmatchedGlobWarnings(settings, all.flatMap(filterNames)));
  if (entries.length === 0)
    throw badFile(file, given ? 'has no operation that the filter keeps.' : 'has no operations.');
  const securityFor = createSecurityReader(
    document,
    name,
    entries.map(({ operation }) => operation),
  );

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
      const operation = normalizeOperation(document, entry);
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
