import {
  httpUrlSchema,
  asArray,
  mapValues,
  asObject,
  parseUrl,
  type HttpAuth,
  type JsonObject,
} from '#shared/contracts';
import { dereference, asString } from './document.js';
import { findHeader } from './request-layout.js';
import { upgradedScheme } from './swagger.js';

const schemeNames = (requirement: JsonObject): string => JSON.stringify(Object.keys(requirement).sort());

function readAuth(
  scheme: JsonObject,
  secret: string,
  scopes: string[],
  baseUrl: string | undefined,
): HttpAuth | undefined {
  const [type, place] = [scheme.type, scheme.in].map((word) => asString(word).trim().toLowerCase());
  if (type === 'apikey' && (place === 'header' || place === 'query' || place === 'cookie'))
    return { type: place, name: asString(scheme.name), secret };
  const httpScheme = asString(scheme.scheme).toLowerCase();
  if (type === 'http')
    return httpScheme === 'basic' || httpScheme === 'bearer' ? { type: httpScheme, secret } : undefined;
  if (type !== 'oauth2' && type !== 'openidconnect') return undefined;
  const { authorizationCode, clientCredentials } = asObject(scheme.flows);
  const flow = asObject(authorizationCode ?? clientCredentials);
  const absolute = (url: unknown): string | undefined =>
    url ? httpUrlSchema.safeParse(parseUrl(asString(url), baseUrl)?.href).data : undefined;
  const tokenUrl = absolute(flow.tokenUrl);
  // For the other flows, the admin gets a token and sets it as the secret.
  if (!tokenUrl) return { type: 'bearer', secret };
  return {
    type: 'oauth2',
    secret,
    authorizeUrl: authorizationCode ? absolute(flow.authorizationUrl) : undefined,
    tokenUrl,
    scopes,
  };
}

/**
 * The scopes to ask for, by scheme. One connection serves every operation, so it needs some for each. Of alternatives
 * that differ only in their scopes, one is enough: the first that adds the fewest to those already needed.
 */
function chooseScopes(requirementsByOperation: JsonObject[][]): Map<string, Set<string>> {
  const scopes = new Map<string, Set<string>>();
  const missing = (requirement: JsonObject): [scheme: string, scope: string][] =>
    Object.entries(requirement).flatMap(([scheme, wanted]) =>
      asArray(wanted)
        .map((scope): [string, string] => [scheme, asString(scope)])
        .filter(([, scope]) => !scopes.get(scheme)?.has(scope)),
    );
  const choices = requirementsByOperation.flatMap((requirements) => [
    ...Map.groupBy(requirements, schemeNames).values(),
  ]);
  // Operations that leave no choice go first, since their scopes may serve the others.
  for (const alternatives of choices.toSorted((a, b) => Number(a.length > 1) - Number(b.length > 1))) {
    const [fewest = []] = alternatives.map(missing).sort((a, b) => a.length - b.length);
    for (const [scheme, scope] of fewest)
      scopes.set(scheme, (scopes.get(scheme) ?? new Set<string>()).add(scope));
  }
  return scopes;
}

/** Gives each operation its alternatives. */
export function createSecurityReader(
  document: JsonObject,
  skillName: string,
  operations: JsonObject[],
): (operation: JsonObject, baseUrl: string) => HttpAuth[][] {
  const schemes = document.swagger
    ? mapValues(asObject(document.securityDefinitions), upgradedScheme)
    : asObject(asObject(document.components).securitySchemes);
  const listRequirements = (operation: JsonObject): JsonObject[] =>
    asArray(operation.security ?? document.security).map(asObject);
  const scopes = chooseScopes(operations.map(listRequirements));
  const secretName = (name: string): string =>
    Object.keys(schemes).length > 1
      ? `${skillName}.${name.replace(/[^\w.-]/g, '_').slice(0, 60)}`
      : skillName;

  return (operation, baseUrl) => {
    const requirements = listRequirements(operation);
    if (requirements.length === 0) {
      // Many documents describe their credential as a plain header, which no argument may fill.
      const header = findHeader(operation, 'authorization');
      return header ? [[{ type: 'header', name: 'Authorization', secret: skillName }], []] : [[]];
    }
    const usable = [...new Map(requirements.map((each) => [schemeNames(each), each])).values()]
      .map((requirement) =>
        Object.keys(requirement).map((name) =>
          readAuth(
            dereference(document, schemes[name]),
            secretName(name),
            [...(scopes.get(name) ?? [])],
            baseUrl,
          ),
        ),
      )
      .filter((alternative) => alternative.every((auth) => auth !== undefined));
    if (usable.length === 0)
      throw new Error('None of its security schemes is supported. Give "auth" in connector.json.');
    // Going without credentials is the last resort.
    return usable.toSorted((a, b) => Number(a.length === 0) - Number(b.length === 0));
  };
}
