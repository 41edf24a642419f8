import { STATUS_CODES } from 'node:http';
import { ApiHeader, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';
import { PROBLEM_STATUS, type ProblemCode } from '#shared/contracts';
import { describeContent, TEXT, type Content } from './content.js';

/** What OpenAPI says of a route, besides the schemas on its handler's parameters. */
export interface Operation {
  summary: string;
  /** The request body, for a handler that reads it without `@Body`. */
  consumes?: Content;
  /** Takes an `Idempotency-Key`. */
  idempotent?: boolean;
  /** Its handler uses `EntityTags`: the reply has an `ETag`, and an edit takes `If-Match`. */
  versioned?: 'read' | 'edit';
  status?: number;
  /** The JSON reply. */
  reply?: z.ZodType;
  /** Replies that are not JSON. */
  produces?: Content;
  /** The body of a 202, for work that outlasts the request. Null for a 202 with no body. */
  accepted?: z.ZodType | null;
  /** The route's own errors. Those that follow from its access and inputs are added for it. */
  errors?: ProblemCode[];
  /** The JSON body of errors that the route's own protocol words, in place of a problem. */
  protocolError?: z.ZodType;
}

const ETAG = { ETag: { description: 'The version, for `If-Match`.', schema: TEXT } };

const PRECONDITIONS = {
  'If-Match': 'An `ETag`. If the version is another by now, the edit is refused with `stale_edit`.',
  'If-None-Match': '`*` refuses the edit with `stale_edit` if the thing exists already.',
};

function describeReply(
  status: number,
  reply?: z.ZodType | null,
  produces?: Content,
  headers?: typeof ETAG,
): MethodDecorator {
  const content = describeContent({ ...(reply && { 'application/json': reply }), ...produces });
  return ApiResponse({
    status,
    description: STATUS_CODES[status],
    headers,
    ...((reply ?? produces) && { content }),
  });
}

export function describeOperation(operation: Operation): MethodDecorator[] {
  const { summary, consumes, idempotent, status = 200, reply, produces, accepted, errors = [] } = operation;
  const requestBody = consumes && { required: true, content: describeContent(consumes) };
  const errorStatuses = new Set(errors.map((code) => PROBLEM_STATUS[code]));
  return [
    ApiOperation({ summary, ...(requestBody && { requestBody }) }),
    describeReply(status, reply, produces, operation.versioned && reply && ETAG),
    ...(operation.versioned === 'edit'
      ? [
          describeReply(PROBLEM_STATUS.stale_edit),
          ...Object.entries(PRECONDITIONS).map(([name, description]) =>
            ApiHeader({ name, required: false, description }),
          ),
        ]
      : []),
    ...(accepted === undefined ? [] : [describeReply(202, accepted)]),
    ...[...errorStatuses].map((errorStatus) => describeReply(errorStatus)),
    ...(operation.protocolError
      ? [
          ApiResponse({
            status: 'default',
            content: describeContent({ 'application/json': operation.protocolError }),
          }),
        ]
      : []),
    ...(idempotent
      ? [
          ApiHeader({
            name: 'Idempotency-Key',
            required: false,
            description: 'A request repeated with the same key takes effect once.',
          }),
        ]
      : []),
  ];
}
