import { STATUS_CODES } from 'node:http';
import type { OpenAPIObject } from '@nestjs/swagger';
import { PROBLEM_STATUS, problemSchema } from '#shared/contracts';
import { describeContent } from './content.js';

export type OperationObject = NonNullable<OpenAPIObject['paths'][string]['get']>;

const NAMES: Record<number, string> = {
  400: 'BadRequest',
  401: 'Unauthenticated',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  409: 'Conflict',
  412: 'PreconditionFailed',
  413: 'TooLarge',
  422: 'Invalid',
  424: 'CredentialMissing',
  429: 'TooManyRequests',
  500: 'InternalError',
  502: 'UpstreamFailed',
  503: 'Unavailable',
};

const content = describeContent({ 'application/problem+json': problemSchema });

function describeStatus(status: number): string {
  const codes = Object.entries(PROBLEM_STATUS).filter(([, given]) => given === status);
  return `${STATUS_CODES[status]}. The code is ${codes.map(([code]) => `\`${code}\``).join(' or ')}.`;
}

/** The document's `components.responses`. */
export const ERROR_RESPONSES = {
  ...Object.fromEntries(
    Object.entries(NAMES).map(([status, name]) => [
      name,
      { description: describeStatus(Number(status)), content },
    ]),
  ),
  OtherError: { description: 'Any other error.', content },
};

/** The errors that follow from an operation's access and inputs. */
function listCommonErrors({ security, parameters = [], requestBody }: OperationObject): number[] {
  const hasPathParameter = parameters.some((parameter) => 'in' in parameter && parameter.in === 'path');
  return [
    ...(security ? [401, 403, 503] : []),
    ...(hasPathParameter ? [400, 404] : []),
    ...(parameters.length > 0 ? [422] : []),
    ...(requestBody ? [400, 413, 422, 429] : []),
  ];
}

/** Adds the common errors to an operation's own, and makes each a reference to its named response. */
export function addErrors(operation: OperationObject): void {
  const { default: given } = operation.responses;
  const protocolError = given && 'content' in given ? given.content : undefined;
  const own = Object.keys(operation.responses).map(Number);
  for (const status of [...own, ...listCommonErrors(operation)].filter((status) => status >= 400))
    operation.responses[status] = { $ref: `#/components/responses/${NAMES[status] ?? 'OtherError'}` };
  operation.responses.default = { $ref: '#/components/responses/OtherError' };
  if (!protocolError) return;
  const either = {
    description: "A problem, or an error of the route's protocol.",
    content: { ...content, ...protocolError },
  };
  Object.assign(operation.responses, { 400: either, default: either });
}
