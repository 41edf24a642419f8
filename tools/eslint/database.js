const SERVER_CODE = ['libs/**/*.ts', 'apps/{gateway,worker}/**/*.ts'];

const CALL_STORE = 'libs/execution/calls/src/store';
const WRITES_CALLS = String.raw`/\b(UPDATE|INTO|DELETE\s+FROM)\s+calls\b/`;

/** The ESLint rules on who may do what in Postgres. */
export const databaseRules = [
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
