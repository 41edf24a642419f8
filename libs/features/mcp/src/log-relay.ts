import { LOG_LEVEL_META_KEY, type ServerContext } from '@modelcontextprotocol/server';
import { asObject, logLevelSchema, type CallEvent, type LogLevel } from '#shared/contracts';
import type { McpCaller } from './caller.js';
import type { LogLevels } from './log-levels.js';

const rank = (level: LogLevel): number => logLevelSchema.options.indexOf(level);

/** Sends the log messages of a call's MCP server to a client that asked for them. */
export class LogRelay {
  private constructor(
    private readonly request: ServerContext['mcpReq'],
    readonly level: LogLevel,
  ) {}

  /** Since 2026 each request names its own level. */
  static async for(
    { mcpReq }: ServerContext,
    caller: McpCaller,
    levels: LogLevels,
  ): Promise<LogRelay | undefined> {
    const level = mcpReq.envelope
      ? logLevelSchema.safeParse(asObject(mcpReq.envelope)[LOG_LEVEL_META_KEY]).data
      : await levels.find(caller);
    return level && new LogRelay(mcpReq, level);
  }

  async report({ event, data }: CallEvent): Promise<void> {
    if (event !== 'output' || !data.log || rank(data.log.level) < rank(this.level)) return;
    // A client's disconnect does not end the call.
    await this.request.notify({ method: 'notifications/message', params: data.log }).catch(() => undefined);
  }
}
