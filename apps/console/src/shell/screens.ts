import { Activity, ShieldCheck, type LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Identity, Role } from '#contracts';

type Load = () => Promise<{ default: ComponentType }>;

export interface Screen {
  group: string;
  label: string;
  path: string;
  icon: LucideIcon;
  roles: Role[];
  /** Shows figures of all users, so it is not for a key that is fixed to one. */
  spansUsers?: boolean;
  page: Load;
  /** The page at `path/:id`. */
  detail?: Load;
}

const MEMBERS: Role[] = ['agent', 'reviewer', 'admin'];
const REVIEWERS: Role[] = ['reviewer', 'admin'];

/** In the order of the menu. A role's first screen is its home. */
export const SCREENS: Screen[] = [
  {
    group: 'Activity',
    label: 'Calls',
    path: '/calls',
    icon: Activity,
    roles: MEMBERS,
    page: () => import('../calls/calls-page'),
    detail: () => import('../calls/call-page'),
  },
  {
    group: 'Activity',
    label: 'Approvals',
    path: '/approvals',
    icon: ShieldCheck,
    roles: REVIEWERS,
    page: () => import('../approvals/approvals-page'),
    detail: () => import('../approvals/approval-page'),
  },
];

export function screensFor({ role, user }: Identity): Screen[] {
  return SCREENS.filter(({ roles, spansUsers }) => roles.includes(role) && !(spansUsers && user !== null));
}
