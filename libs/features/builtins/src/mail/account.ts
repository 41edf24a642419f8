import type { Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { z } from 'zod';
import type { RunningCall } from '#execution/calls';
import type { Config } from '#platform/config';
import { toFieldIssues, errorMessage, Problem, buildUrlSchema } from '#shared/contracts';
import type { Destination, Gate } from '#platform/egress';
import { assertSecretMayReach, secretMissing, type Secret } from '#security/vault';

export const ACCOUNT_SECRET = 'MAIL_ACCOUNT';

const PORTS: Record<string, number> = { 'smtp:': 587, 'smtps:': 465, 'imap:': 143, 'imaps:': 993 };

const accountSchema = z.strictObject({
  address: z.string().min(3),
  user: z.string().optional(),
  password: z.string().optional(),
  smtp: buildUrlSchema({ protocol: /^smtps?$/ }).optional(),
  imap: buildUrlSchema({ protocol: /^imaps?$/ }).optional(),
  /** The certificate, as PEM, of a server that no public authority vouches for. */
  ca: z.string().optional(),
  allowPlaintext: z.boolean().default(false),
});
export type Account = z.infer<typeof accountSchema> & { secret: Secret };

/** `secure` means TLS from the first byte. Otherwise STARTTLS is used. */
export type Server = Destination & { secure: boolean };

export function parseServer(address: string): Server {
  const { protocol, hostname, port } = new URL(address);
  const host = hostname.replace(/^\[|\]$/g, '').toLowerCase();
  return { host, port: Number(port || PORTS[protocol]), secure: protocol.endsWith('s:') };
}

function parse(value: string): z.infer<typeof accountSchema> {
  let cause = 'it is not JSON';
  try {
    return accountSchema.parse(JSON.parse(value.trim()));
  } catch (error) {
    // JSON's own message would quote the secret.
    if (error instanceof z.ZodError)
      cause = toFieldIssues(error)
        .map(({ path, message }) => `${path} ${message}`)
        .join('; ');
  }
  throw new Problem(
    'secret_missing',
    `The secret ${ACCOUNT_SECRET} must be like {"address": "...", "password": "..."}, but: ${cause}.`,
  );
}

/** An account that names no server uses the operator's SMTP and IMAP servers. */
export async function loadAccount(
  call: Pick<RunningCall, 'secret' | 'scrubber'>,
  { smtpUrl, imapUrl }: Config,
): Promise<Account> {
  const secret = await call.secret(ACCOUNT_SECRET);
  if (!secret) throw secretMissing(ACCOUNT_SECRET);
  const account = parse(secret.value);
  call.scrubber.add(account.password ?? '');
  return { ...account, secret, ...(!account.smtp && !account.imap && { smtp: smtpUrl, imap: imapUrl }) };
}

/** Lends a connection, made through the gate, to one of the account's servers. */
export async function withConnection<Result>(
  gate: Gate,
  { egress, signal }: Pick<RunningCall, 'egress' | 'signal'>,
  account: Account,
  protocol: 'smtp' | 'imap',
  work: (socket: Socket, server: Server) => Promise<Result>,
): Promise<Result> {
  const address = account[protocol];
  if (!address)
    throw new Problem('secret_missing', `This needs "${protocol}" in the secret ${ACCOUNT_SECRET}.`);
  const server = parseServer(address);
  assertSecretMayReach(account.secret, server);
  const socket = await gate.connect(server, egress);
  try {
    return await work(
      addAbortSignal(
        signal,
        socket.on('error', () => undefined),
      ),
      server,
    );
  } catch (error) {
    if (error instanceof Problem) throw error;
    const { responseText = errorMessage(error) } = error as { responseText?: string };
    throw new Problem(
      'upstream_failed',
      `${protocol.toUpperCase()} with ${server.host} failed: ${responseText}`,
    );
  } finally {
    socket.destroy();
  }
}
