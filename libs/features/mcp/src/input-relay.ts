import {
  CLIENT_CAPABILITIES_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  type InputRequiredResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Answerer, CallInputs, PendingInput } from '#execution/calls';
import { asObject, toInputKinds, type CallClient, type JsonObject } from '#shared/contracts';
import { toAnswerer, type McpCaller } from './caller.js';
import { readInputKinds } from './connection-id.js';
import { formatInputId, parseInputId } from './input-id.js';

export const badRequestState = (): ProtocolError =>
  new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    'The requestState is not one that this key was given for this request.',
  );

/**
 * Gives a call's requests for input to the client, during one MCP request. A 2025 client gets them as requests on
 * that request's stream. Since 2026 they are its result, and the client sends it again with the answers.
 */
export class InputRelay {
  readonly client: CallClient;
  /** The call that this request continues, and the last of the requests that it answers. */
  readonly resumed?: { callId: string; id: string };
  /** Set when the MCP request must end with this result. */
  result?: InputRequiredResult;
  private readonly answerer: Answerer;
  private answers: JsonObject;

  constructor(
    private readonly inputs: CallInputs,
    caller: McpCaller,
    private readonly context: ServerContext,
    private readonly server: McpServer['server'],
  ) {
    const { envelope, inputResponses, requestState } = context.mcpReq;
    const capabilities = envelope && asObject(asObject(envelope)[CLIENT_CAPABILITIES_META_KEY]);
    this.answerer = toAnswerer(caller);
    this.answers = inputResponses ?? {};
    this.client = {
      answers: capabilities ? toInputKinds(capabilities) : readInputKinds(caller.connection),
      connection: this.answerer.connection,
    };
    const state = requestState<string>();
    this.resumed = parseInputId(state);
    if (state !== undefined && !this.resumed) throw badRequestState();
  }

  watch(callId: string, listener: () => void): () => void {
    return this.inputs.watch(callId, listener);
  }

  /** Returns whether the call had any requests. */
  async deliver(callId: string): Promise<boolean> {
    const isModern = this.context.mcpReq.envelope !== undefined;
    const pending = await this.inputs.take(this.answerer, callId, !isModern);
    if (pending.length === 0) return false;
    await (isModern ? this.answerOrAsk(callId, pending) : this.send(callId, pending));
    return true;
  }

  private async send(callId: string, pending: PendingInput[]): Promise<void> {
    // Not through the SDK, which would wait for the answer here: the answer may reach any gateway.
    for (const { id, request } of pending)
      await this.server.transport?.send(
        { jsonrpc: '2.0', id: formatInputId(callId, id), ...request },
        { relatedRequestId: this.context.mcpReq.id },
      );
  }

  private async answerOrAsk(callId: string, pending: PendingInput[]): Promise<void> {
    const { answers, resumed } = this;
    this.answers = {};
    const open = [];
    for (const input of pending) {
      // A later round may use a name again.
      const isAnswered = Object.hasOwn(answers, input.name) && input.id <= (resumed?.id ?? input.id);
      if (isAnswered)
        await this.inputs.answer(this.answerer, callId, input.id, { result: asObject(answers[input.name]) });
      else open.push(input);
    }
    const lastId = open
      .map(({ id }) => id)
      .sort()
      .at(-1);
    if (!lastId) return;
    this.result = {
      resultType: 'input_required',
      inputRequests: Object.fromEntries(
        open.map(({ name, request }) => [name, request]),
      ) as InputRequiredResult['inputRequests'],
      requestState: formatInputId(callId, lastId),
    };
  }
}
