import { z } from 'zod';
import { opaqueObject, parseStored, revealHidden, type JsonObject } from '#shared/contracts';

/** Slack takes 3,000 characters in a section. */
const MAX_SECTION_CHARS = 2900;
const MAX_VALUE_CHARS = 500;
const CUT_MARK = '… [cut]';

const payloadSchema = z.object({ type: z.string(), user: z.string().nullable(), data: opaqueObject });

const escapeMarkup = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const cut = (text: string, length: number): string =>
  text.slice(0, length).toWellFormed() + (text.length > length ? CUT_MARK : '');

/** On one line, so that a value cannot pose as another field. */
function formatValue(value: unknown): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return revealHidden(cut(text.replaceAll(/\s+/g, ' '), MAX_VALUE_CHARS));
}

/** Slack reads no mention, link or formatting in `plain_text`. */
const plainSection = (text: string): JsonObject => ({
  type: 'section',
  text: { type: 'plain_text', text: cut(text, MAX_SECTION_CHARS), emoji: false },
});

/** An event as the body of a Slack message. */
export function toSlackMessage(payload: string): string {
  const { type, user, data } = parseStored(payloadSchema, payload);
  const isApproval = type === 'approval.requested';
  const heading = isApproval ? `A call to ${formatValue(data.tool)} needs approval.` : `Skillyard: ${type}`;
  const fields = isApproval
    ? { 'Asked by': data.askedBy, 'For the user': user, Why: data.reason }
    : { user, ...data };
  const lines = Object.entries(fields).flatMap(([name, value]) =>
    value == null ? [] : `${name}: ${formatValue(value)}`,
  );
  const link = isApproval && typeof data.url === 'string' && `<${escapeMarkup(data.url)}|Review the call>`;
  return JSON.stringify({
    // What a notification shows.
    text: escapeMarkup(heading),
    mrkdwn: false,
    blocks: [
      plainSection([heading, ...lines].join('\n')),
      ...(link ? [{ type: 'section', text: { type: 'mrkdwn', text: link } }] : []),
    ],
  });
}
