import {
  Activity,
  Blocks,
  Bot,
  Boxes,
  Building2,
  CalendarClock,
  Cpu,
  FilePen,
  FlaskConical,
  Gauge,
  KeyRound,
  Link2,
  Lock,
  PackageCheck,
  PackagePlus,
  Scale,
  ScrollText,
  Server,
  ShieldCheck,
  Store,
  Users,
  Webhook,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import type { ComponentType } from 'react';
import type { Identity, Role } from '#shared/contracts';

type Load = () => Promise<{ default: ComponentType }>;

export interface Screen {
  group: string;
  label: string;
  path: string;
  icon: LucideIcon;
  roles: Role[];
  /** The screen covers all users, so it is hidden from a key that is fixed to a user. */
  spansUsers?: boolean;
  page: Load;
  /** The page at `path/:id`. */
  detail?: Load;
}

const TENANT_ROLES: Role[] = ['agent', 'reviewer', 'admin'];
const REVIEWERS: Role[] = ['reviewer', 'admin'];
const ALL_BUT_AGENTS: Role[] = ['reviewer', 'admin', 'operator'];

/** In the order of the menu. A role's first screen is its home. */
export const SCREENS: Screen[] = [
  {
    group: 'Operator',
    label: 'Tenants',
    path: '/tenants',
    icon: Building2,
    roles: ['operator'],
    page: () => import('../operator/tenants-page'),
  },
  {
    group: 'Operator',
    label: 'Workers',
    path: '/workers',
    icon: Server,
    roles: ['operator'],
    page: () => import('../operator/workers-page'),
  },
  {
    group: 'Operator',
    label: 'Registry',
    path: '/registry',
    icon: PackageCheck,
    roles: ['operator'],
    page: () => import('../operator/registry-page'),
  },
  {
    group: 'Activity',
    label: 'Overview',
    path: '/overview',
    icon: Gauge,
    roles: REVIEWERS,
    spansUsers: true,
    page: () => import('../overview/overview-page'),
  },
  {
    group: 'Activity',
    label: 'Calls',
    path: '/calls',
    icon: Activity,
    roles: TENANT_ROLES,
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
  {
    group: 'Activity',
    label: 'Instances',
    path: '/instances',
    icon: Boxes,
    roles: TENANT_ROLES,
    page: () => import('../calls/instances-page'),
  },
  {
    group: 'Activity',
    label: 'Audit',
    path: '/audit',
    icon: ScrollText,
    roles: ALL_BUT_AGENTS,
    spansUsers: true,
    page: () => import('../audit/audit-page'),
  },
  {
    group: 'Tools',
    label: 'Skills',
    path: '/skills',
    icon: Blocks,
    roles: ALL_BUT_AGENTS,
    spansUsers: true,
    page: () => import('../skills/skills-page'),
    detail: () => import('../skills/skill-page'),
  },
  {
    group: 'Tools',
    label: 'Playground',
    path: '/playground',
    icon: FlaskConical,
    roles: ['agent', 'admin'],
    page: () => import('../playground/playground-page'),
  },
  {
    group: 'Tools',
    label: 'Drafts',
    path: '/drafts',
    icon: FilePen,
    roles: REVIEWERS,
    spansUsers: true,
    page: () => import('../drafts/drafts-page'),
    detail: () => import('../drafts/draft-page'),
  },
  {
    group: 'Tools',
    label: 'Marketplace',
    path: '/marketplace',
    icon: Store,
    roles: REVIEWERS,
    spansUsers: true,
    page: () => import('../marketplace/marketplace-page'),
  },
  {
    group: 'Tools',
    label: 'Publishing',
    path: '/publishing',
    icon: PackagePlus,
    roles: ['admin'],
    spansUsers: true,
    page: () => import('../marketplace/publishing-page'),
  },
  {
    group: 'Automation',
    label: 'Agents',
    path: '/agents',
    icon: Bot,
    roles: REVIEWERS,
    page: () => import('../automation/agents-page'),
  },
  {
    group: 'Automation',
    label: 'Runs',
    path: '/runs',
    icon: Workflow,
    roles: TENANT_ROLES,
    page: () => import('../automation/runs-page'),
    detail: () => import('../automation/run-page'),
  },
  {
    group: 'Automation',
    label: 'Schedules',
    path: '/schedules',
    icon: CalendarClock,
    roles: TENANT_ROLES,
    page: () => import('../automation/schedules-page'),
  },
  {
    group: 'Settings',
    label: 'Policy',
    path: '/policy',
    icon: Scale,
    roles: REVIEWERS,
    spansUsers: true,
    page: () => import('../policy/policy-page'),
  },
  {
    group: 'Settings',
    label: 'People',
    path: '/people',
    icon: Users,
    roles: REVIEWERS,
    spansUsers: true,
    page: () => import('../people/people-page'),
  },
  {
    group: 'Settings',
    label: 'Keys',
    path: '/keys',
    icon: KeyRound,
    roles: ['admin'],
    spansUsers: true,
    page: () => import('../settings/keys-page'),
  },
  {
    group: 'Settings',
    label: 'Secrets',
    path: '/secrets',
    icon: Lock,
    roles: ['admin'],
    page: () => import('../settings/secrets-page'),
  },
  {
    group: 'Settings',
    label: 'Connections',
    path: '/connections',
    icon: Link2,
    roles: ['admin'],
    page: () => import('../settings/connections-page'),
  },
  {
    group: 'Settings',
    label: 'Webhooks',
    path: '/webhooks',
    icon: Webhook,
    roles: ['admin'],
    spansUsers: true,
    page: () => import('../settings/webhooks-page'),
  },
  {
    group: 'Settings',
    label: 'Model',
    path: '/model',
    icon: Cpu,
    roles: ['admin'],
    spansUsers: true,
    page: () => import('../settings/model-page'),
  },
];

export function screensFor({ roles: held, user }: Identity): Screen[] {
  return SCREENS.filter(
    ({ roles, spansUsers }) => held.some((role) => roles.includes(role)) && !(spansUsers && user !== null),
  );
}
