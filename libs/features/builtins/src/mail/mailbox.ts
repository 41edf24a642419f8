import type { Socket } from 'node:net';
import type { Transform } from 'node:stream';
import { connect as startTls } from 'node:tls';
import type {
  FetchMessageObject,
  ImapFlow,
  ImapTransport,
  MessageAddressObject,
  SearchObject,
} from 'imapflow';
import { SMALL_REPLY_BYTES, type ReplyMemory } from '#platform/egress';
import { KIB, MIB, Problem } from '#shared/contracts';
import type { Account, Server } from './account.js';
import { refuseSlowResponses } from './imap-responses.js';
import { parseQuery } from './query.js';
import type { OutgoingMail } from './smtp.js';

/** A tenant may name its own server, and replies are parsed on the event loop. A line holds a search's million ids. */
const REPLY_LIMITS = { maxLineLength: 8 * MIB, maxResponseSize: 64 * MIB, maxResponseTokens: 200_000 };
/** For all the replies of one call. ImapFlow has no such limit, so its count is polled. */
const MAX_RECEIVED_BYTES = 96 * MIB;
const POLL_MS = 20;
/** A server may add rows for flags that changed meanwhile. */
const MAX_UNASKED_ROWS = 1000;
/** For one term of a search. ImapFlow expands and sorts the ids in one step. */
const MAX_MATCHES = 1_000_000;
const MAX_SEARCH_BYTES = REPLY_LIMITS.maxLineLength;
/** An answer names the newest messages of a longer thread. */
const MAX_REFERENCES_CHARS = 32 * KIB;
const SUMMARY = { uid: true, envelope: true, flags: true, size: true };

export interface Summary {
  id: string;
  from: string;
  to: string;
  subject: string;
  date: string | null;
  unread: boolean;
}

const formatAddresses = (addresses: MessageAddressObject[] = []): string =>
  addresses.map(({ name, address = '' }) => (name ? `${name} <${address}>` : address)).join(', ');

function toSummary({ uid, envelope = {}, flags }: FetchMessageObject): Summary {
  const { from, to, subject = '', date } = envelope;
  const sentAt = date instanceof Date ? date.toISOString() : null;
  return {
    id: String(uid),
    from: formatAddresses(from),
    to: formatAddresses(to),
    subject,
    date: sentAt,
    unread: !flags?.has('\\Seen'),
  };
}

function intersectSorted(left: number[], right: number[]): number[] {
  let position = 0;
  return left.filter((uid) => {
    while ((right[position] ?? Infinity) < uid) position++;
    return right[position] === uid;
  });
}

/** Makes ImapFlow use the gate's connection instead of opening its own. */
function useSocket(socket: Socket): ImapTransport {
  const upgrade: NonNullable<ImapTransport['upgrade']> = (_, { host, servername, tls }, done) =>
    startTls({ ...tls, host, servername, socket }, done);
  return {
    upgrade,
    connect(options, done) {
      if (options.secure) return upgrade(socket, options, done);
      setImmediate(done);
      return socket;
    },
  };
}

/** One open folder. Messages are named by UID, which stays the same as others come and go. */
export class Mailbox {
  private constructor(private readonly client: ImapFlow) {}

  static async use<Result>(
    socket: Socket,
    server: Server,
    { address, user = address, password: pass = '', ca, allowPlaintext }: Account,
    folder: string,
    memory: ReplyMemory,
    work: (mailbox: Mailbox) => Promise<Result>,
  ): Promise<Result> {
    const { ImapFlow } = await import('imapflow');
    const client = new ImapFlow({
      ...server,
      transport: useSocket(socket),
      doSTARTTLS: server.secure || allowPlaintext ? undefined : true,
      tls: { ca },
      auth: { user, pass },
      logger: false,
      disableAutoIdle: true,
      disableCompression: true,
      ...REPLY_LIMITS,
    }).on('error', () => undefined);
    const overLimit = Promise.withResolvers<never>();
    // ImapFlow pipes the connection into this parser, and has no public way to stop reading.
    const { streamer } = client as unknown as { streamer: Transform };
    refuseSlowResponses(streamer, overLimit.reject);
    let isLarge = false;
    const poll = setInterval(() => {
      const { received } = client.stats();
      if (received > MAX_RECEIVED_BYTES)
        overLimit.reject(new Problem('too_large', `The mail server sent over ${MAX_RECEIVED_BYTES} bytes.`));
      if (isLarge || received <= SMALL_REPLY_BYTES) return;
      isLarge = true;
      streamer.cork();
      memory.add(received).then(() => streamer.uncork(), overLimit.reject);
    }, POLL_MS);
    const run = async (): Promise<Result> => {
      await client.connect();
      await client.mailboxOpen(folder);
      return work(new Mailbox(client));
    };
    try {
      return await Promise.race([run(), overLimit.promise]);
    } finally {
      clearInterval(poll);
      client.close();
    }
  }

  /** Newest first. */
  async newest(count: number): Promise<{ total: number; messages: Summary[] }> {
    const total = this.client.mailbox ? this.client.mailbox.exists : 0;
    const range = `${Math.max(1, total - count + 1)}:${total}`;
    return { total, messages: total > 0 ? await this.fetchSummaries(range, count) : [] };
  }

  async search(query: string, count: number): Promise<{ total: number; messages: Summary[] }> {
    let matches: number[] | undefined;
    for (const criteria of parseQuery(query)) {
      const uids = await this.findUids(criteria);
      matches = matches ? intersectSorted(matches, uids) : uids;
    }
    const newest = matches?.slice(-count) ?? [];
    const messages = newest.length > 0 ? await this.fetchSummaries(newest, count, { uid: true }) : [];
    return { total: matches?.length ?? 0, messages };
  }

  /** Also marks the message as read. */
  async read(id: string, maxBytes: number): Promise<Summary & { source: Buffer }> {
    const message = await this.fetch(id, SUMMARY);
    if ((message.size ?? 0) > maxBytes)
      throw new Problem('too_large', `The message is over ${maxBytes} bytes.`);
    // Apart from the envelope, since a response that holds one must be small.
    const { source } = await this.fetch(id, { source: { maxLength: maxBytes } });
    // As when another client has just deleted it.
    if (!source?.length)
      throw new Problem('not_found', `The server no longer has the content of message ${id}.`);
    await this.client.messageFlagsAdd(id, ['\\Seen'], { uid: true });
    return { ...toSummary(message), source };
  }

  /** The headers that put an answer in the message's thread. */
  async fetchReplyHeaders(id: string): Promise<Omit<OutgoingMail, 'text' | 'attachments'>> {
    const { envelope = {}, headers = Buffer.alloc(0) } = await this.fetch(id, {
      envelope: true,
      headers: ['references'],
    });
    const { replyTo = [], from = [], subject = '', messageId, inReplyTo = '' } = envelope;
    const idsIn = (text: string): string[] | null => text.slice(-MAX_REFERENCES_CHARS).match(/<[^<>\s]+>/g);
    return {
      to: (replyTo.length > 0 ? replyTo : from).map(({ address }) => address).join(', '),
      subject: /^re:/i.test(subject) ? subject : `Re: ${subject}`,
      inReplyTo: messageId,
      references: [
        ...(idsIn(headers.subarray(-MAX_REFERENCES_CHARS).toString()) ?? idsIn(inReplyTo) ?? []),
        ...(messageId ? [messageId] : []),
      ],
    };
  }

  /** In rising order. */
  private async findUids(criteria: SearchObject): Promise<number[]> {
    const { client } = this;
    const maxReceived = client.stats().received + MAX_SEARCH_BYTES;
    const isTooLong = (): boolean => client.stats().received > maxReceived;
    // ImapFlow expands ranges up to the folder's count of messages, which the server may raise at any time.
    const capCount = (): void => {
      if (client.mailbox) client.mailbox.exists = Math.min(client.mailbox.exists, MAX_MATCHES + 1);
    };
    // The reply's last line is announced before its ids are sorted.
    const closeIfTooLong = (): void => {
      if (isTooLong()) client.close();
    };
    capCount();
    client.on('exists', capCount).on('response', closeIfTooLong);
    const uids = await client
      .search(criteria, { uid: true })
      .catch((error: unknown) => {
        if (!isTooLong()) throw error;
      })
      .finally(() => client.off('exists', capCount).off('response', closeIfTooLong));
    if (isTooLong() || (uids && uids.length > MAX_MATCHES))
      throw new Problem('too_large', `A term matches too many messages. The limit is ${MAX_MATCHES}.`);
    if (!uids) throw new Error('it refused the search.');
    return uids;
  }

  private async fetchSummaries(
    range: string | number[],
    count: number,
    options?: { uid: true },
  ): Promise<Summary[]> {
    const summaries: Summary[] = [];
    let rows = 0;
    for await (const row of this.client.fetch(range, SUMMARY, options)) {
      if (++rows > count + MAX_UNASKED_ROWS) throw new Error('it sent more messages than were asked for.');
      if (row.envelope) summaries.push(toSummary(row));
    }
    return summaries.reverse();
  }

  private async fetch(id: string, wanted: Parameters<ImapFlow['fetchOne']>[1]): Promise<FetchMessageObject> {
    const message = await this.client.fetchOne(id, wanted, { uid: true });
    if (!message) throw new Problem('not_found', `There is no message ${id} in this folder.`);
    return message;
  }
}
