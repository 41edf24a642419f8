import { Command } from 'commander';
import { VERSION } from '#platform/config';
import { errorMessage } from '#shared/contracts';
import { note, showError, useJson } from './output.js';

/** Each module, under the name of a command that it adds, in the order of the help. */
const COMMANDS = {
  serve: async () => (await import('./commands/serve.js')).serveCommand,
  login: async () => (await import('./commands/login.js')).loginCommand,
  console: async () => (await import('./commands/console.js')).consoleCommand,
  demo: async () => (await import('./commands/demo.js')).demoCommand,
  mcp: async () => (await import('./commands/mcp.js')).mcpCommand,
  tools: async () => (await import('./commands/tools.js')).toolsCommand,
  call: async () => (await import('./commands/call.js')).callCommand,
  calls: async () => (await import('./commands/calls.js')).callsCommand,
  file: async () => (await import('./commands/file.js')).fileCommand,
  approvals: async () => (await import('./commands/approvals.js')).approvalsCommand,
  skill: async () => (await import('./commands/skill.js')).skillCommand,
  marketplace: async () => (await import('./commands/marketplace.js')).marketplaceCommand,
  connector: async () => (await import('./commands/connector.js')).connectorCommand,
  oauth: async () => (await import('./commands/oauth.js')).oauthCommand,
  secret: async () => (await import('./commands/secret.js')).secretCommand,
  key: async () => (await import('./commands/key.js')).keyCommand,
  sso: async () => (await import('./commands/sso.js')).ssoCommand,
  people: async () => (await import('./commands/people.js')).peopleCommand,
  webhook: async () => (await import('./commands/webhook.js')).webhookCommand,
  tenant: async () => (await import('./commands/tenant.js')).tenantCommand,
  apply: async () => (await import('./commands/tenant-file.js')).tenantFileCommands,
  audit: async () => (await import('./commands/audit.js')).auditCommand,
  policy: async () => (await import('./commands/policy.js')).policyCommand,
  run: async () => (await import('./commands/run.js')).runCommand,
  agent: async () => (await import('./commands/agent.js')).agentCommand,
  instance: async () => (await import('./commands/instance.js')).instanceCommand,
  schedule: async () => (await import('./commands/schedule.js')).scheduleCommand,
  drafts: async () => (await import('./commands/drafts.js')).draftsCommand,
  migrate: async () => (await import('./commands/migrate.js')).migrateCommand,
  doctor: async () => (await import('./commands/doctor.js')).doctorCommand,
};

/** A start is quicker with the named command's module alone. Help, and any other word, get every module. */
function loadCommands(args: string[]): Promise<((program: Command) => void)[]> {
  const word = args.find((arg) => arg !== '--json');
  const named = Object.entries(COMMANDS).find(([name]) => name === word)?.[1];
  return Promise.all((named ? [named] : Object.values(COMMANDS)).map((load) => load()));
}

const program = new Command('skillyard')
  .description(
    "Runs AI agents' skills safely. Talks to the local home unless you log in, or set SKILLYARD_URL and SKILLYARD_KEY.",
  )
  .version(VERSION)
  .option('--json', 'print JSON, for programs')
  .on('option:json', useJson)
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help to see how it is used.');
for (const addTo of await loadCommands(process.argv.slice(2))) addTo(program);

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave before the output ends.
  if (error.code === 'EPIPE') process.exit();
  note(`Error: The output could not be written: ${error.message}`);
  process.exit(1);
});
try {
  await program.parseAsync();
} catch (error) {
  const { code, callId } = error as { code?: string; callId?: string };
  showError(
    errorMessage(error) + (callId ? ` The call ${callId} was accepted, and may still run.` : ''),
    code,
  );
}
