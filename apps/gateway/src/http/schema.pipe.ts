import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import type { z } from 'zod';
import { invalid, withBoundedErrors, toFieldIssues } from '#shared/contracts';

/** Parses each parameter that names a Zod schema: the same schema that OpenAPI shows. */
export class SchemaPipe implements PipeTransform {
  transform(value: unknown, { schema, type, data }: ArgumentMetadata): unknown {
    if (!schema) return value;
    const parsed = withBoundedErrors(schema as z.ZodType).safeParse(type === 'body' ? (value ?? {}) : value);
    if (parsed.success) return parsed.data;
    throw invalid('invalid_request', `Bad ${data ?? type}`, toFieldIssues(parsed.error));
  }
}
