import openapiTS, { astToString, type OpenAPI3 } from 'openapi-typescript';

/** The SDK throws errors, so its types describe only the other responses. */
function dropErrors(key: string, value: unknown): unknown {
  if (key !== 'responses') return value;
  return Object.fromEntries(Object.entries(value as object).filter(([status]) => Number(status) < 400));
}

export async function generateSdkTypes(openApiJson: string): Promise<string> {
  const document = JSON.parse(openApiJson, dropErrors) as OpenAPI3;
  // A field that has a default stays optional in a request. The document marks it as required in a reply.
  const types = await openapiTS(document, { defaultNonNullable: false, silent: true });
  return `// Generated from docs/openapi.json by \`npm run docs\`. Change the routes, not this file.\n\n${astToString(types)}`;
}
