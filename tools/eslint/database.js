const SERVER_CODE = ['libs/**/*.ts', 'apps/{gateway,worker}/**/*.ts'];

const CALL_STORE = 'libs/execution/calls/src/store';
const WRITES_CALLS = String.raw`/\b(UPDATE|INTO|DELETE\s+FROM)\s+calls\b/`;

/** The files that may use `Database.allTenants`, by the reason why one tenant's access will not do. */
const SEE_ALL_TENANTS = [
  'libs/platform/database/src/database.ts',

  // They find the tenant that a credential or a name belongs to.
  'libs/features/authoring/src/default-tenant.ts',
  'libs/security/identity/src/{keys,sign-in-tokens,sso/tenant-finder,tenants}.ts',

  // One statement serves many tenants' calls, waits or streams.
  'libs/execution/calls/src/admission/backlog.ts',
  'libs/execution/calls/src/store/{call-updates,call-writer,held-calls,refusals,running-calls}.ts',
  'libs/platform/events/src/outbox.ts',
  'libs/security/identity/src/long-lived-requests.ts',

  // One round trip for each step of a program, where a tenant's transaction takes three.
  'libs/features/runs/src/step-store.ts',

  // Periodic jobs, which look for work in every tenant.
  'libs/execution/calls/src/{execution/sweeper,store/redaction-store}.ts',
  'libs/execution/sandbox/src/disk/workspace-sizes.ts',
  'libs/features/authoring/src/learning/learner.ts',
  'libs/features/builtins/src/browser/sessions.ts',
  'libs/features/maintenance/src/{retention/expiry,stats/rollup}.ts',
  'libs/features/marketplace/src/withdrawn-version-poller.ts',
  'libs/features/schedules/src/{scheduler,skill-crons}.ts',
  'libs/features/webhooks/src/webhook-sender.ts',

  // They need tables or rights that the tenant role lacks.
  'libs/execution/calls/src/execution/dispatcher.ts',
  'libs/execution/calls/src/store/instance-store.ts',
  'libs/execution/sandbox/src/deployment-id.ts',
  'libs/platform/service/src/worker-registry.ts',
  'libs/platform/storage/src/objects.ts',
  'libs/security/audit/src/sealer.ts',
  'libs/security/oauth/src/server/records.ts',

  // The operator's work, and the registry that all tenants share.
  'libs/execution/calls/src/metrics.ts',
  'libs/features/maintenance/src/{retention/eraser,stats/load-stats,stats/queue-contents}.ts',
  'libs/features/marketplace/src/registry/{builtin-registry,publishing}.ts',
  'libs/platform/keyring/src/keyring.ts',
];

/** The ESLint rules on who may do what in Postgres. */
export const databaseRules = [
  {
    files: SERVER_CODE,
    ignores: SEE_ALL_TENANTS,
    rules: {
      'no-restricted-properties': [
        'error',
        {
          property: 'allTenants',
          message: 'Use inTenant or queryInTenant, or list this file in tools/eslint/database.js.',
        },
      ],
    },
  },
  {
    files: SERVER_CODE,
    ignores: [`${CALL_STORE}/**`],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...[
          `TemplateElement[value.raw=${WRITES_CALLS}]`,
          `Literal[value=${WRITES_CALLS}]`,
          'MemberExpression[object.property.name="call"][property.name=/^(create|update|upsert|delete)/]',
        ].map((selector) => ({ selector, message: `Only ${CALL_STORE} changes a call's row.` })),
      ],
    },
  },
];
