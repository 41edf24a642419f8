import { notifications } from '@mantine/notifications';
import { revealHidden } from '#shared/contracts';
import { reword } from '../api/error-wording';

/** Plain text reports a success. */
export type Notice = string | { warning: string } | { failure: string };

function toNotification(notice: Notice): { message: string; color: string; autoClose?: number | false } {
  if (typeof notice === 'string') return { message: notice, color: 'teal' };
  if ('warning' in notice) return { message: notice.warning, color: 'yellow', autoClose: false };
  return { message: notice.failure, color: 'red', autoClose: 10_000 };
}

/** A message that is already on screen is not shown twice. */
export function notify(notice: Notice): void {
  const { message, ...look } = toNotification(notice);
  notifications.show({ ...look, id: message, message: revealHidden(message) });
}

export function notifyOfReply<Reply>(reply: Reply, describe?: (reply: Reply) => Notice): void {
  if (describe) notify(describe(reply));
  const { warnings = [] } = (reply ?? {}) as { warnings?: string[] };
  for (const warning of warnings) notify({ warning: reword(warning) });
}
