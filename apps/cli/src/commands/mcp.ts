import { randomUUID } from 'node:crypto';
import { Option, type Command } from 'commander';
import { loadConfig } from '#platform/config';
import { errorMessage, TIERS, type Tier } from '#shared/contracts';
import { connect, findLogin, gatewayUrl, localHome } from '../connect.js';
import { agentKey } from '../mcp/agent-key.js';
import { ensureServer } from '../mcp/local-server.js';
import { note } from '../output.js';

interface Options {
  skills?: string;
  search?: boolean;
  code?: boolean;
  user?: string;
  maxTier?: Tier;
}

/** A broken skill must not stop the other installs. */
async function installAll(folder: string): Promise<void> {
  const { findSkills, pack, readSkillAt } = await import('#shared/formats');
  for (const path of await findSkills(folder)) {
    try {
      const body = new Blob([await pack(await readSkillAt(path, loadConfig()))]);
      // A slow install is not waited for, since an MCP client gives its server little time to start.
      const reply = await connect().post('/v1/skills', { body });
      if ('status' in reply)
        note(`${path} is still being installed, and may yet fail. See: skillyard skill list`);
    } catch (error) {
      note(`${path} is not installed. ${errorMessage(error)}`);
    }
  }
}

export function mcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('serve the tools to an MCP client over stdio, starting a local server if none runs')
    .option('--skills <folder>', 'install the skills in this folder first')
    .option('--search', 'list only search_tools and call_tool, for a large catalog')
    .addOption(
      new Option('--code', 'list only search_tools, run_code and get_call_result').conflicts('search'),
    )
    .option('--user <name>', 'the end user that calls are made for')
    .addOption(
      new Option('--max-tier <tier>', 'the highest tier it may call (default: CONTROLLED)').choices(TIERS),
    )
    .action(async ({ skills, search, code, user, maxTier }: Options) => {
      const { url, firstAdminKey, tenant } = loadConfig();
      if (!url && !firstAdminKey && !findLogin()) await ensureServer(localHome());
      if (skills) await installAll(skills);
      const { bridge } = await import('../mcp/bridge.js');
      const query = code ? '?tools=code' : search ? '?tools=search' : '';
      await bridge(new URL(`${gatewayUrl().replace(/\/$/, '')}/mcp${query}`), {
        authorization: `Bearer ${await agentKey(maxTier)}`,
        'skillyard-session': `mcp-${randomUUID()}`,
        ...(tenant && { 'skillyard-tenant': tenant }),
        // A header carries bytes, so the name goes as UTF-8.
        ...(user && { 'skillyard-user': Buffer.from(user).toString('latin1') }),
      });
    });
}
