import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig, globalIgnores } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import regexp from 'eslint-plugin-regexp';
import globals from 'globals';
import ts from 'typescript-eslint';
import { databaseRules } from './tools/eslint/database.js';

/** Highest first. A lib imports only from its own group and the groups after it. */
const GROUPS = ['features', 'execution', 'security', 'platform', 'shared'];

function forbidGroups(files, groups, message) {
  const patterns = [{ regex: `^#(${groups.join('|')})/`, message }];
  return { files, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  globalIgnores(['dist', '.nx', 'libs/platform/database/src/generated', 'examples/skills/*/assembly']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { 'no-duplicate-imports': 'error' } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // It does not see uses inside parameter decorators.
      'no-useless-assignment': 'off',
      // Nest declares its option objects as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: ['{apps,libs}/**/*.{ts,tsx}'],
    plugins: { '@nx': nx },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      // No cycle between libs, and no relative import into another lib.
      '@nx/enforce-module-boundaries': ['error', { checkDynamicDependenciesExceptions: ['#*'] }],
    },
  },
  GROUPS.slice(1).map((group, index) =>
    forbidGroups(
      [`libs/${group}/**`],
      GROUPS.slice(0, index + 1),
      `libs/${group} cannot import a group above it.`,
    ),
  ),
  forbidGroups(['apps/console/**'], GROUPS.slice(0, -1), 'The console can import only libs/shared.'),
  databaseRules,
  {
    // A slow search of one tenant's text would hold up every tenant's calls.
    files: ['{libs,apps/gateway,apps/worker}/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    plugins: { regexp },
    rules: {
      'regexp/no-super-linear-backtracking': ['error', { report: 'potential' }],
      'regexp/no-super-linear-move': ['error', { report: 'potential' }],
    },
  },
  {
    files: ['apps/console/src/**'],
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        { selector: '[name="dangerouslySetInnerHTML"]', message: 'Text is always shown as text.' },
      ],
    },
  },
  {
    // Tests read replies as untyped JSON, as an outside client would.
    files: ['**/*.spec.ts', 'tests/**/*.ts'],
    extends: [ts.configs.disableTypeChecked],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'ExpressionStatement > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'Await it, or the test ends before the property is checked.',
        },
      ],
      '@typescript-eslint/explicit-module-boundary-types': 'off',
      '@typescript-eslint/no-explicit-any': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  globalIgnores(['libs/shared/sdk/src/openapi.ts']),
  {
    files: ['apps/{cli,console}/src/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['request', 'fetch', 'all', 'stream'].map((property) => ({
          property,
          allowObjects: ['Promise'],
          message: "Use the SDK's typed methods: get, post, put, patch, delete, list, events or send.",
        })),
      ],
    },
  },
);
