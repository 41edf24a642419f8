import { Injectable, Module } from '@nestjs/common';
import { parse } from 'secure-json-parse';
import { z } from 'zod';
import { loadWholeResult, MAX_CHILD_RESULT_BYTES, type ChildRequest } from '#execution/calls';
import { Config } from '#platform/config';
import { mapPaced, runPaced } from '#platform/process';
import { StorageModule, Blobs } from '#platform/storage';
import {
  errorMessage,
  labelSchema,
  MAX_CHILD_CALLS,
  MAX_LONG_KEYS,
  measureJson,
  TOO_MANY_LONG_KEYS,
  MIB,
  type Artifact,
  type Call,
  type CallError,
  type JsonObject,
  type RefusedCall,
} from '#shared/contracts';

/** A longer message goes in pieces, so that it holds up no other call. */
const PIECE_CHARS = MIB;

/** The calls that a host program asks for. Their arguments are JSON text. */
export const wantedCallsSchema = z
  .array(z.object({ tool: z.string(), args: z.string() }))
  .max(MAX_CHILD_CALLS + 1);
type WantedCall = z.infer<typeof wantedCallsSchema>[number];

type ChannelRequester<Reply> = (request: { op: 'piece' | 'step' } & JsonObject) => Promise<Reply>;

/** The worker's end of `infra/sandbox/hosts/node/tool-channel.js`: what sandboxed code asks for, and what it gets. */
@Injectable()
export class ToolChannel {
  constructor(
    private readonly config: Config,
    private readonly blobs: Blobs,
  ) {}

  /** Holds each call to the limits of a request over REST. */
  readCalls(tenantId: string, wanted: WantedCall[]): Promise<ChildRequest[]> {
    return mapPaced(tenantId, wanted, (call) => this.readCall(call));
  }

  /** Sends a `step` that settles the child with this index. `more` joins the request. */
  async deliver<Reply>(
    tenantId: string,
    ask: ChannelRequester<Reply>,
    index: number,
    child: Call | RefusedCall,
    more: JsonObject = {},
  ): Promise<Reply> {
    const outcome = child.status === 'refused' ? child : await this.loadWhole(tenantId, child);
    let rest = await runPaced(tenantId, () => JSON.stringify({ index, ...outcome }));
    for (; rest.length > PIECE_CHARS; rest = rest.slice(PIECE_CHARS))
      await ask({ op: 'piece', text: rest.slice(0, PIECE_CHARS) });
    return ask({ op: 'step', ...more, outcome: rest });
  }

  private readCall({ tool, args }: WantedCall): ChildRequest {
    const { maxBodyBytes, maxJsonDepth } = this.config;
    const refuse = (flaw: string): ChildRequest => ({ tool, args: null, flaw });
    if (!labelSchema.safeParse(tool).success)
      return { tool: '', args: null, flaw: 'That is not the name of a tool.' };
    if (Buffer.byteLength(args) > maxBodyBytes)
      return refuse(`The arguments are over ${maxBodyBytes} bytes. Pass a file as an artifact.`);
    const { deepest, longKeys } = measureJson(args);
    if (longKeys > MAX_LONG_KEYS) return refuse(`The arguments' JSON ${TOO_MANY_LONG_KEYS}.`);
    if (deepest > maxJsonDepth)
      return refuse(`The arguments are nested more than ${maxJsonDepth} levels deep.`);
    try {
      return { tool, args: parse(args) };
    } catch (error) {
      return refuse(`The arguments are not JSON: ${errorMessage(error)}`);
    }
  }

  /** With the output and data that were too large to keep with the call. That data stays text, as `dataJson`. */
  private async loadWhole(tenantId: string, call: Call): Promise<JsonObject> {
    const { id, tool, status, data, note, artifacts, response, restarted } = call;
    const { output, dataJson, truncated, tooLarge } = await loadWholeResult(this.blobs, tenantId, call);
    const error = call.error ?? (tooLarge ? describeTooLarge(tooLarge) : null);
    return {
      id,
      tool,
      status,
      error,
      output,
      data,
      note,
      artifacts,
      response,
      restarted,
      dataJson,
      truncated,
    };
  }
}

function describeTooLarge({ id, size }: Artifact): CallError {
  return {
    code: 'too_large',
    message: `The call succeeded, but its result of ${size} bytes is over the ${MAX_CHILD_RESULT_BYTES} that code may receive. It is the artifact ${id}.`,
  };
}

@Module({ imports: [StorageModule], providers: [ToolChannel], exports: [ToolChannel] })
export class ToolChannelModule {}
