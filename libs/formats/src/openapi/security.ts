import { httpUrlSchema, listOf, mapValues, objectOf, type HttpAuth, type JsonObject } from '#contracts';
import { follow, stringOf } from './document.js';
import { upgradedScheme } from './swagger.js';

function authOf(
  scheme: JsonObject,
  secret: string,
  scopes: string[],
  baseUrl: string | undefined,
): HttpAuth | undefined {
  const { type, in: place } = scheme;
  if (type === 'apiKey' && (place === 'header' || place === 'query' || place === 'cookie'))
    return { type: place, name: stringOf(scheme.name), secret };
  const httpScheme = stringOf(scheme.scheme).toLowerCase();
  if (type === 'http')
    return httpScheme === 'basic' || httpScheme === 'bearer' ? { type: httpScheme, secret } : undefined;
  if (type !== 'oauth2' && type !== 'openIdConnect') return undefined;
  const { authorizationCode, clientCredentials } = objectOf(scheme.flows);
  const flow = objectOf(authorizationCode ?? clientCredentials);
  const absolute = (url: unknown): string | undefined =>
    url ? httpUrlSchema.safeParse(URL.parse(stringOf(url), baseUrl)?.href).data : undefined;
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

/** Gives each operation its alternatives. One connection serves them all, so it asks for the scopes of all. */
export function securityReader(
  document: JsonObject,
  skillName: string,
  operations: JsonObject[],
): (operation: JsonObject, baseUrl: string) => HttpAuth[][] {
  const schemes = document.swagger
    ? mapValues(objectOf(document.securityDefinitions), upgradedScheme)
    : objectOf(objectOf(document.components).securitySchemes);
  const requirementsOf = (operation: JsonObject): JsonObject[] =>
    listOf(operation.security ?? document.security).map(objectOf);
  const scopes = new Map<string, Set<string>>();
  for (const [name, wanted] of operations
    .flatMap(requirementsOf)
    .flatMap((requirement) => Object.entries(requirement)))
    scopes.set(name, (scopes.get(name) ?? new Set<string>()).union(new Set(listOf(wanted).map(stringOf))));
  const secretOf = (name: string): string =>
    Object.keys(schemes).length > 1
      ? `${skillName}.${name.replace(/[^\w.-]/g, '_').slice(0, 60)}`
      : skillName;

  return (operation, baseUrl) => {
    const requirements = requirementsOf(operation);
    if (requirements.length === 0) return [[]];
    const usable = requirements
      .map((requirement) =>
        Object.keys(requirement).map((name) =>
          authOf(follow(document, schemes[name]), secretOf(name), [...(scopes.get(name) ?? [])], baseUrl),
        ),
      )
      .filter((alternative) => alternative.every((auth) => auth !== undefined));
    if (usable.length === 0)
      throw new Error('None of its security schemes is supported. Give "auth" in connector.json.');
    // Going without credentials is the last resort.
    return usable.toSorted((a, b) => Number(a.length === 0) - Number(b.length === 0));
  };
}
