import { Command } from 'commander';
import { VERSION } from '#platform/config';
import { errorMessage } from '#shared/contracts';
import { agentCommand } from './commands/agent.js';
import { approvalsCommand } from './commands/approvals.js';
import { auditCommand } from './commands/audit.js';
import { callCommand } from './commands/call.js';
import { callsCommand } from './commands/calls.js';
import { connectorCommand } from './commands/connector.js';
import { doctorCommand } from './commands/doctor.js';
import { consoleCommand } from './commands/console.js';
import { demoCommand } from './commands/demo.js';
import { draftsCommand } from './commands/drafts.js';
import { fileCommand } from './commands/file.js';
import { instanceCommand } from './commands/instance.js';
import { keyCommand } from './commands/key.js';
import { loginCommand } from './commands/login.js';
import { marketplaceCommand } from './commands/marketplace.js';
import { mcpCommand } from './commands/mcp.js';
import { migrateCommand } from './commands/migrate.js';
import { oauthCommand } from './commands/oauth.js';
import { peopleCommand } from './commands/people.js';
import { policyCommand } from './commands/policy.js';
import { runCommand } from './commands/run.js';
import { scheduleCommand } from './commands/schedule.js';
import { secretCommand } from './commands/secret.js';
import { serveCommand } from './commands/serve.js';
import { skillCommand } from './commands/skill.js';
import { ssoCommand } from './commands/sso.js';
import { tenantCommand } from './commands/tenant.js';
import { tenantFileCommands } from './commands/tenant-file.js';
import { toolsCommand } from './commands/tools.js';
import { webhookCommand } from './commands/webhook.js';
import { showError, useJson } from './output.js';

const COMMANDS = [
  serveCommand,
  loginCommand,
  consoleCommand,
  demoCommand,
  mcpCommand,
  toolsCommand,
  callCommand,
  callsCommand,
  fileCommand,
  approvalsCommand,
  skillCommand,
  marketplaceCommand,
  connectorCommand,
  oauthCommand,
  secretCommand,
  keyCommand,
  ssoCommand,
  peopleCommand,
  webhookCommand,
  tenantCommand,
  tenantFileCommands,
  auditCommand,
  policyCommand,
  runCommand,
  agentCommand,
  instanceCommand,
  scheduleCommand,
  draftsCommand,
  migrateCommand,
  doctorCommand,
];

const program = new Command('skillyard')
  .description(
    "Runs AI agents' skills safely. Talks to the local home unless you log in, or set SKILLYARD_URL and SKILLYARD_KEY.",
  )
  .version(VERSION)
  .option('--json', 'print JSON, for programs')
  .on('option:json', useJson)
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help to see how it is used.');
for (const addTo of COMMANDS) addTo(program);

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', () => process.exit());
try {
  await program.parseAsync();
} catch (error) {
  const { code, callId } = error as { code?: string; callId?: string };
  showError(
    errorMessage(error) + (callId ? ` The call ${callId} was accepted, and may still run.` : ''),
    code,
  );
}
