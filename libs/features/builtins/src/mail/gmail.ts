import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { markTruncated, Problem, toStorableText } from '#shared/contracts';
import { ReplyMemory, Gate, formatDestination } from '#platform/egress';
import { requireArgument } from '../arguments.js';
import { defineTool, type BuiltinCall, type ConfiguredToolFields } from '../builtin.js';
import { PageFetcher } from '../web/page-fetcher.js';
import { ACCOUNT_SECRET, loadAccount, parseServer, withConnection, type Account } from './account.js';
import { Attachments } from './attachments.js';
import { Mailbox, type Summary } from './mailbox.js';
import { noteOperators } from './query.js';
import { send, type OutgoingMail } from './smtp.js';

const MAX_ATTACHMENTS = 20;
const MAX_NAME_CHARS = 200;
const lineSchema = z.string().max(2000).optional();

// Strict, so that a password among the arguments is refused before the call, and with it the password, is recorded.
const input = z.strictObject({
  action: z.enum(['inbox', 'read', 'search', 'send', 'reply']).describe('read marks the message as read.'),
  count: z
    .int()
    .min(1)
    .max(50)
    .default(10)
    .describe('For inbox and search: how many messages to give at most.'),
  email_id: z
    .union([z.string(), z.int()])
    .optional()
    .describe('For read and reply: an id that inbox or search gave.'),
  query: lineSchema.describe(
    'For search: words, "phrases", from:, to:, cc:, subject:, is:unread, after:2026/01/31, before:, newer_than:7d and older_than:. A minus before a term excludes it.',
  ),
  folder: z.string().max(200).default('INBOX').describe('The folder to look in.'),
  to: lineSchema.describe('Addresses, with commas between them. For reply, the default is the sender.'),
  cc: lineSchema.describe('Addresses that get a copy.'),
  subject: lineSchema.describe('For send.'),
  body: z.string().optional().describe('The message, as plain text.'),
  attachments: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("Workspace paths, or artifacts' ids or addresses: a list, or text with commas."),
});
type MailCall = BuiltinCall<typeof input>;

const USED_ARGUMENTS = {
  inbox: ['count', 'folder'],
  search: ['query', 'count', 'folder'],
  read: ['email_id', 'folder'],
  send: ['to', 'cc', 'subject', 'body', 'attachments'],
  reply: ['email_id', 'folder', 'to', 'cc', 'body', 'attachments'],
} as const;

function requireMessageId({ args }: MailCall): string {
  const id = String(requireArgument('email_id', args.email_id));
  if (!/^[1-9]\d{0,9}$/.test(id))
    throw new Problem('invalid_arguments', 'email_id: must be an id that inbox or search gave.');
  return id;
}

/** Mask the name first, since a secret in pieces is not found. */
function toFileName(given: string): string {
  const start = Math.max(given.lastIndexOf('/'), given.lastIndexOf('\\')) + 1;
  return toStorableText(given.slice(start, start + MAX_NAME_CHARS) || 'attachment');
}

function toListResult({ total, messages }: { total: number; messages: Summary[] }): ToolResult {
  const lines = messages.map(
    ({ id, from, subject, date, unread }) =>
      `- id ${id}${unread ? ', unread' : ''}, ${date?.slice(0, 10) ?? 'no date'}, from ${from}: ${subject}`,
  );
  return {
    output: total > 0 ? [`The newest ${messages.length} of ${total}:`, ...lines].join('\n') : 'No messages.',
    data: { total, messages },
  };
}

interface MailJob {
  call: MailCall;
  account: Account;
  /** Counts the messages and attachments that the call holds, until it ends. */
  memory: ReplyMemory;
}

@Injectable()
export class GmailTool implements Runtime {
  static readonly tool = defineTool({
    name: 'gmail',
    description: 'Reads, searches, sends and answers email, with Gmail or any other provider.',
    tier: 'CONTROLLED',
    input,
    usedArguments: ({ action }) => USED_ARGUMENTS[action],
  });

  static configure({ smtpUrl, imapUrl }: Config): ConfiguredToolFields {
    return {
      secrets: [
        { name: ACCOUNT_SECRET, hosts: [smtpUrl, imapUrl].map((url) => formatDestination(parseServer(url))) },
      ],
    };
  }

  constructor(
    private readonly config: Config,
    private readonly gate: Gate,
    private readonly pages: PageFetcher,
    private readonly attachments: Attachments,
  ) {}

  async run(call: MailCall): Promise<ToolResult> {
    const account = await loadAccount(call, this.config);
    const memory = new ReplyMemory(call.tenant.id, call.signal);
    try {
      return await this.act({ call, account, memory });
    } finally {
      memory.free();
    }
  }

  private async act(job: MailJob): Promise<ToolResult> {
    const { call } = job;
    const { action, count, query, to, subject = '' } = call.args;
    switch (action) {
      case 'inbox':
        return toListResult(await this.inMailbox(job, (mailbox) => mailbox.newest(count)));
      case 'search': {
        const result = toListResult(
          await this.inMailbox(job, (mailbox) =>
            mailbox.search(requireArgument('query', query?.trim()), count),
          ),
        );
        return { ...result, output: noteOperators(query ?? '') + result.output };
      }
      case 'read':
        return this.read(job);
      case 'send':
        return this.send(job, { to: requireArgument('to', to), subject });
      case 'reply': {
        const thread = await this.inMailbox(job, (mailbox) =>
          mailbox.fetchReplyHeaders(requireMessageId(call)),
        );
        return this.send(job, { ...thread, to: to || thread.to });
      }
    }
  }

  private async read(job: MailJob): Promise<ToolResult> {
    const { call } = job;
    const { source, ...summary } = await this.inMailbox(job, (mailbox) =>
      mailbox.read(requireMessageId(call), this.config.maxFileBytes),
    );
    const { text, files, isCut } = await this.pages.parse(call, 'message', { bytes: source }, undefined);
    const attachments = [];
    for (const { name, content } of files.slice(0, MAX_ATTACHMENTS))
      attachments.push(await call.attach({ name: toFileName(await call.scrubber.json(name)) }, content));
    const leftOut = files.length - attachments.length;
    // The parser replaces such bytes, and does not say that it has.
    const isAltered = text.includes('\ufffd');
    const { from, to, date, subject } = summary;
    const head = [`From: ${from}`, `To: ${to}`, `Date: ${date ?? 'none'}`, `Subject: ${subject}`];
    return {
      output: [
        ...head,
        ...attachments.map(({ name, id }) => `Attachment: ${name} (artifact ${id})`),
        ...(leftOut > 0 ? [`[${leftOut} more attachments are left out.]`] : []),
        ...(isAltered ? ['[The text has U+FFFD where its characters could not be decoded.]'] : []),
        ...(isCut ? ['[The message stops before its end, so its last part may be cut.]'] : []),
        '',
        text,
      ].join('\n'),
      data: {
        ...summary,
        text,
        attachments,
        ...markTruncated({ attachments: leftOut > 0 || isCut, text: isAltered || isCut }),
      },
      truncated: leftOut > 0 || isAltered || isCut,
    };
  }

  private async send(
    { call, account, memory }: MailJob,
    head: Omit<OutgoingMail, 'text' | 'attachments'>,
  ): Promise<ToolResult> {
    const { cc, body, attachments: given = [] } = call.args;
    const sources = (typeof given === 'string' ? given.split(',') : given).flatMap(
      (source) => source.trim() || [],
    );
    if (sources.length > MAX_ATTACHMENTS)
      throw new Problem('invalid_arguments', `attachments: may be ${MAX_ATTACHMENTS} at most.`);
    const text = sources.length > 0 ? (body ?? '') : requireArgument('body', body);
    const letter = { ...head, cc, text, attachments: await this.attachments.load(call, sources, memory) };
    const receipt = await withConnection(this.gate, call, account, 'smtp', (socket, server) =>
      send(socket, server, account, letter),
    );
    const sent = `Sent to ${receipt.accepted.join(', ')}.`;
    if (receipt.rejected.length === 0) return { output: sent, data: receipt };
    const message = `${sent} The server refused ${receipt.rejected.join(', ')}.`;
    return { output: message, data: receipt, error: { code: 'partly_sent', message } };
  }

  private inMailbox<Result>(
    { call, account, memory }: MailJob,
    work: (mailbox: Mailbox) => Promise<Result>,
  ): Promise<Result> {
    return withConnection(this.gate, call, account, 'imap', (socket, server) =>
      Mailbox.use(socket, server, account, call.args.folder, memory, work),
    );
  }
}
