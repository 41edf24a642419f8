import { dirname, resolve } from 'node:path';
import { loadConfig } from '#platform/config';
import {
  exportTenant,
  formatTenantFile,
  labelChange,
  Plan,
  Source,
  TenantFileError,
  writeExport,
  type Change,
} from '#shared/tenant-file';
import { connect, localHome } from '../connect.js';
import { readText } from '../io.js';
import { note, show, showProgress, warn } from '../output.js';
import { IssuedValues } from './issued-values.js';

const EXIT_DIFFERS = 2;
const SIGNS = { create: '+', update: '~', remove: '-' };

const describeChange = (change: Change): string =>
  [`${SIGNS[change.action]} ${labelChange(change)}`, ...change.details.map((line) => `    ${line}`)].join(
    '\n',
  );

const count = ({ length }: Change[]): string => `${length} ${length === 1 ? 'change' : 'changes'}`;

function describeKept({ kept }: Plan): string[] {
  if (kept.length === 0) return [];
  return [`No longer in the file, and kept until you add --prune: ${kept.map(labelChange).join(', ')}.`];
}

/** Reports a file's faults with their lines. `changes` are those that were made before the fault. */
function showFaults(error: unknown, changes: Change[] = []): void {
  if (!(error instanceof TenantFileError)) throw error;
  const outcome =
    changes.length > 0 ? `Stopped after ${count(changes)}. Apply again to finish.` : 'Nothing was changed.';
  note(`${error.message}\n${outcome}`);
  show({ code: error.code, error: error.message, issues: error.issues, changes }, '');
  process.exitCode = 1;
}

async function makePlan(file: string, prune: boolean): Promise<Plan> {
  const source = new Source(file === '-' ? 'stdin' : file, await readText(file), process.env);
  return Plan.make(connect(), source, { prune, folder: dirname(resolve(file)), limits: loadConfig() });
}

export async function exportFile(file = '-', { force = false }: { force?: boolean }): Promise<void> {
  const exported = await exportTenant(connect(), file === '-');
  const { content, variables, warnings } = exported;
  if (file === '-') show(content, formatTenantFile(content));
  else {
    const written = await writeExport(file, exported, { force, limits: loadConfig() });
    show({ written, variables, warnings }, `Wrote ${written.join(', ')}.`);
  }
  warn(exported);
  if (variables.length > 0) note(`To plan or apply it, set ${variables.join(', ')}.`);
}

export async function planFile(file: string, { prune = false }: { prune?: boolean }): Promise<void> {
  const plan = await makePlan(file, prune).catch(showFaults);
  if (!plan) return;
  const { tenant, changes, kept, warnings } = plan;
  const summary =
    changes.length > 0
      ? `${count(changes)} to make in ${tenant}.`
      : `No changes: ${tenant} matches the file.`;
  warn(plan);
  show(
    { tenant, changes, kept, warnings },
    [...changes.map(describeChange), ...describeKept(plan), summary].join('\n'),
  );
  if (changes.length > 0) process.exitCode = EXIT_DIFFERS;
}

export async function applyFile(
  file: string,
  options: { prune?: boolean; keysFile?: string },
): Promise<void> {
  const plan = await makePlan(file, options.prune ?? false).catch(showFaults);
  if (!plan) return;
  const { tenant, kept } = plan;
  const { keysFile = localHome().path('applied', `${tenant}.env`) } = options;
  const issued = plan.issuesValues ? await IssuedValues.open(keysFile) : undefined;
  const changes: Change[] = [];
  try {
    const warnings = await plan.apply({
      save: async (value) => issued?.save(value),
      onChange(change) {
        changes.push(change);
        showProgress(describeChange(change));
      },
    });
    const summary =
      changes.length > 0 ? `Made ${count(changes)} in ${tenant}.` : `No changes: ${tenant} matches the file.`;
    const saved = issued ? { file: keysFile, variables: issued.variables } : null;
    warn({ warnings });
    show({ tenant, changes, kept, saved, warnings }, [...describeKept(plan), summary].join('\n'));
  } catch (error) {
    showFaults(error, changes);
  } finally {
    await issued?.close();
    if (issued?.variables.length)
      note(`Saved ${issued.variables.join(', ')} in ${keysFile}. There is no other copy.`);
  }
}
