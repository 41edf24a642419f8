import { z } from 'zod';
import { hostPatternSchema, KIB, labelSchema, pageSchema, timeSchema } from './common.js';
import { withWarnings } from './warnings.js';

export const secretNameSchema = z
  .string()
  .regex(/^\w[\w.-]{0,127}$/, 'must be 1 to 128 letters, digits, "_", "." or "-"');

export const newSecretSchema = z.strictObject({
  value: z
    .string()
    .min(1)
    .max(64 * KIB)
    .refine((text) => text.isWellFormed(), 'must be well-formed text'),
  hosts: z
    .array(hostPatternSchema)
    .max(100)
    .optional()
    .describe('Default: those in the skills that declare it.'),
  user: labelSchema.optional().describe("Makes it one user's own, which wins over the tenant's."),
  inBody: z.boolean().default(false).describe('Allows it in request bodies.'),
  expose: z.boolean().default(false).describe('Hands code the real value instead of a placeholder.'),
});
export type NewSecret = z.infer<typeof newSecretSchema>;

export const secretCheckSchema = z.strictObject({
  name: secretNameSchema,
  hosts: newSecretSchema.shape.hosts.unwrap().default([]),
});
export type SecretCheck = z.infer<typeof secretCheckSchema>;

export const secretSchema = z.object({
  name: z.string(),
  user: z.string().nullable(),
  hosts: z.array(z.string()),
  inBody: z.boolean(),
  expose: z.boolean(),
  updatedAt: timeSchema,
});
export type SecretInfo = z.infer<typeof secretSchema>;
export const secretWithWarningsSchema = withWarnings(
  secretSchema.extend({ replaced: z.boolean().describe('It took the place of a stored value.') }),
);
export type StoredSecret = SecretInfo & { replaced: boolean };
export const secretPageSchema = pageSchema(secretSchema);

/** Stands where a secret's value was. */
export const MASK = '[secret]';

const MIN_CREDENTIAL_CHARS = 12;

/** A value such as `1` or `eu`, which turns up in any text and is hardly a credential. */
export const isTooShortForCredential = (value: string): boolean => value.length < MIN_CREDENTIAL_CHARS;

const CREDENTIAL_NAME =
  /(password|passwd|passphrase|secret|token|authorization|credentials?|cookie|signature|api[_-]?key|(access|private|secret)[_-]?key|(^|[_.-])(key|pass|pwd|pat|auth|sig))$/i;
export const isCredentialName = (name: string): boolean => CREDENTIAL_NAME.test(name);

/** Only the token is secret, and a server may repeat it without the scheme before it. */
export function splitScheme(credential: string): { scheme: string; token: string } {
  const [, scheme = '', token = credential] = /^((?:Bearer|Basic|Token) )(.+)/is.exec(credential) ?? [];
  return { scheme, token };
}

const shellWord = (text: string): string =>
  /^[\w.:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** Setting a secret replaces all its options, so advice to change one must repeat the rest. */
export function formatSetCommand({
  name,
  hosts,
  user,
  inBody,
  expose,
}: Omit<SecretInfo, 'updatedAt'>): string {
  return [
    `skillyard secret set ${name}`,
    ...hosts.map((host) => `--host ${shellWord(host)}`),
    user && `--user ${shellWord(user)}`,
    inBody && '--in-body',
    expose && '--expose',
  ]
    .filter(Boolean)
    .join(' ');
}

export const userQuerySchema = z.strictObject({ user: labelSchema.optional() });
export type UserQuery = z.infer<typeof userQuerySchema>;

export const masterKeyRotationSchema = z.object({
  moved: z.int().describe('Keys that were under another master key.'),
});
export type MasterKeyRotation = z.infer<typeof masterKeyRotationSchema>;
