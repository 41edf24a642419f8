import type { Socket } from 'node:net';
import { MIB, Problem } from '#shared/contracts';
import type { Account, Server } from './account.js';

export interface OutgoingMail {
  to: string;
  cc?: string;
  subject: string;
  text: string;
  inReplyTo?: string;
  references?: string[];
  attachments: { filename: string; contentType: string; content: Buffer }[];
}

export interface Receipt {
  messageId: string;
  accepted: string[];
  rejected: string[];
}

/** A reply's addresses come from the message, and checking them takes quadratic time. */
const MAX_ADDRESS_CHARS = 2000;
/** Nodemailer limits each reply, but queues any number of them. */
const MAX_RECEIVED_BYTES = 2 * MIB;
const POLL_MS = 10;

async function checkAddresses(argument: string, text: string): Promise<void> {
  if (text.length > MAX_ADDRESS_CHARS)
    throw new Problem('invalid_arguments', `${argument}: may have ${MAX_ADDRESS_CHARS} characters at most.`);
  const { default: parse } = await import('nodemailer/lib/addressparser');
  const addresses = parse(text, { flatten: true });
  // Without a comma before it, an address is read as part of a name. Quotes and comments may hold one.
  const bare = text.replace(/"(?:[^"\\]|\\.)*"(?!@)|\([^()]*\)/g, '');
  // With no dot after its @, a word is a name, as in `Support@Acme`.
  const isOtherAddress = (word: string, address: string): boolean =>
    /.@[^@.]+\.\w/.test(word) && word.toLowerCase().replaceAll("'", '') !== address.toLowerCase();
  const hasLostAddress =
    (bare.match(/<[^<>@]+@/g) ?? []).length > addresses.length ||
    parse(bare, { flatten: true }).some(({ name, address }) =>
      name.split(/\s+/).some((word) => isOtherAddress(word, address)),
    );
  if (
    hasLostAddress ||
    /\p{Cc}/u.test(text) ||
    addresses.length === 0 ||
    addresses.some(({ address }) => !/^\S[^\s@]*@\S+$/.test(address))
  )
    throw new Problem(
      'invalid_arguments',
      `${argument}: must be mail addresses on one line, with commas between them.`,
    );
}

export async function send(
  connection: Socket,
  server: Server,
  account: Account,
  letter: OutgoingMail,
): Promise<Receipt> {
  const { address: from, user = from, password: pass, ca, allowPlaintext } = account;
  await checkAddresses('to', letter.to);
  if (letter.cc) await checkAddresses('cc', letter.cc);
  const { createTransport } = await import('nodemailer');
  const transport = createTransport({
    ...server,
    connection,
    // Otherwise Nodemailer greets the server with this machine's name.
    name: 'skillyard.invalid',
    requireTLS: !allowPlaintext,
    tls: { ca },
    auth: pass ? { user, pass } : undefined,
    disableFileAccess: true,
    disableUrlAccess: true,
  });
  const subject = letter.subject.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
  const overLimit = Promise.withResolvers<never>();
  const poll = setInterval(() => {
    if (connection.bytesRead > MAX_RECEIVED_BYTES)
      overLimit.reject(new Problem('too_large', `The mail server sent over ${MAX_RECEIVED_BYTES} bytes.`));
  }, POLL_MS);
  const { messageId, accepted, rejected } = await Promise.race([
    transport.sendMail({ ...letter, from, subject }),
    overLimit.promise,
  ]).finally(() => clearInterval(poll));
  return { messageId, accepted: accepted.map(String), rejected: rejected.map(String) };
}
