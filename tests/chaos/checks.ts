import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Api } from '../support/api.js';
import { containersLabelled, hasDocker } from '../support/sandbox-drivers.js';
import type { Stack } from '../support/stack.js';
import { holdsSecret, TRACES } from './secret.js';

export interface Finding {
  count: number;
  examples: string[];
}
type Findings = Record<string, Finding>;

export const toFinding = (found: unknown[]): Finding => ({
  count: found.length,
  examples: found.slice(0, 5).map((item) => JSON.stringify(item).slice(0, 1000)),
});

/** Every call that may have an effect. Those that a program made have their tag in their arguments. */
const EFFECT_CALLS = `CREATE UNLOGGED TABLE chaos.effect_calls AS
  SELECT id, status, tag FROM chaos.accepted JOIN calls USING (id) WHERE has_effect
  UNION ALL SELECT id, status, args::json ->> 'tag' FROM calls WHERE parent_id IS NOT NULL`;

/** Each gives the rows that break a promise. */
const QUERIES = {
  'calls lost': 'SELECT id, tag FROM chaos.accepted a WHERE NOT EXISTS (SELECT FROM calls WHERE id = a.id)',
  'calls unfinished': 'SELECT id, tool, status FROM calls WHERE finished_at IS NULL',
  'calls whose final status changed':
    'SELECT id, told, status FROM chaos.accepted JOIN calls USING (id) WHERE told <> status',
  'calls that no client was told of': `SELECT id, tool FROM calls c WHERE parent_id IS NULL AND idempotency_key IS NOT NULL
    AND NOT EXISTS (SELECT FROM chaos.accepted WHERE id = c.id)`,
  'calls started twice': `SELECT id, tool FROM calls WHERE attempt > 1 AND tool NOT IN ('calculate', 'datetime', 'echo', 'run_code')`,
  'effects repeated': 'SELECT tag FROM chaos.effects GROUP BY tag HAVING count(*) > 1',
  'successes with no effect': `SELECT id, tag FROM chaos.effect_calls c WHERE status = 'succeeded'
    AND NOT EXISTS (SELECT FROM chaos.effects WHERE tag = c.tag)`,
  'effects of rejected calls': `SELECT id, tag FROM chaos.effect_calls JOIN chaos.effects USING (tag) WHERE status = 'rejected'`,
  'effects with no audit entry': `SELECT tag FROM chaos.effects EXCEPT
    SELECT tag FROM chaos.effect_calls c JOIN audit_entries a ON a.call_id = c.id
    WHERE action IN ('call.accepted', 'call.approved') AND seq IS NOT NULL`,
};

/** Verifying also seals the newest entries, so it comes before `checkRecords`. */
export async function checkChains(admins: Api[]): Promise<Findings> {
  const verdicts = [];
  for (const admin of admins) verdicts.push(await admin.get('/v1/audit/verify'));
  return { 'audit chains broken': toFinding(verdicts.filter(({ intact }) => !intact)) };
}

/** Compares the product's tables with the ledger's, once those are in the database. */
export async function checkRecords(stack: Stack): Promise<Findings> {
  await stack.sql(`${EFFECT_CALLS}; ANALYZE`);
  const findings: Findings = {};
  for (const [name, query] of Object.entries(QUERIES)) {
    const rows = await stack.sql(`SELECT *, count(*) OVER ()::int AS total FROM (${query}) found LIMIT 5`);
    findings[name] = { ...toFinding(rows), count: rows[0]?.total ?? 0 };
  }
  return findings;
}

export async function checkSecrets(stack: Stack): Promise<Findings> {
  // A row's text shows bytes in hexadecimal.
  const patterns = TRACES.flatMap((trace) => [`%${trace}%`, `%${Buffer.from(trace).toString('hex')}%`]);
  const tables = [];
  for (const { name } of await stack.sql(
    `SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = 'public'`,
  )) {
    const rows = await stack.sql(
      `SELECT FROM ${name} whole_row WHERE whole_row::text LIKE ANY ($1) LIMIT 1`,
      [patterns],
    );
    if (rows.length > 0) tables.push(name);
  }
  const lines = [];
  const input = createReadStream(join(stack.env.SKILLYARD_HOME!, 'test.log'));
  for await (const line of createInterface({ input })) if (holdsSecret(line)) lines.push(line);
  return { 'tables that hold a secret': toFinding(tables), 'secrets in logs': toFinding(lines) };
}

/** Whatever the services started has their home in its environment or, if it is a sandbox, its arguments. */
function listProcesses({ env }: Stack) {
  const read = (pid: string, file: string) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc')
    .filter(
      (pid) =>
        /^\d+$/.test(pid) && (read(pid, 'environ') + read(pid, 'cmdline')).includes(env.SKILLYARD_HOME!),
    )
    .map((pid) => read(pid, 'cmdline'));
}

/** Stops the services, and looks for what they leave. */
export async function checkShutdown(stack: Stack): Promise<Findings> {
  const services = [...stack.gateways, ...stack.workers];
  const died = services.filter(({ child }) => child.exitCode !== null && !child.killed);
  await Promise.all(services.map((service) => service.stop()));
  const unclean = services.filter(({ child }) => child.signalCode !== 'SIGKILL' && child.exitCode !== 0);
  const describe = ({ child }: (typeof services)[number]) => [
    child.spawnargs.at(-1),
    child.exitCode ?? child.signalCode,
  ];
  const containers = hasDocker ? await containersLabelled(await stack.engineLabel()) : [];
  return {
    'processes that died unaided': toFinding(died.map(describe)),
    'processes that did not stop cleanly': toFinding(unclean.map(describe)),
    'processes left': toFinding(listProcesses(stack)),
    'containers left': toFinding(containers.map(({ Labels, State }) => [State, Labels])),
  };
}
