import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import {
  findInexactNumber,
  INEXACT_NUMBER,
  inputAnswerSchema,
  inputRequestSchema,
  MIB,
  parseStored,
  Problem,
  type InputAnswer,
  type InputRequest,
} from '#shared/contracts';
import { Config } from '#platform/config';
import { Database, pageReads, Prisma } from '#platform/database';
import { Bus, type Topic } from '#platform/redis';
import { mapPaced } from '#platform/process';

/** Each carries a call's id. */
const ASKED: Topic<string> = { name: 'input-asked', schema: z.string() };
const ANSWERED: Topic<string> = { name: 'input-answered', schema: z.string() };

const POLL_MS = 1000;
/** A client that is waiting for its call takes a request at once, and one that polls a task within seconds. */
const DELIVERY_MS = 20_000;
export const ANSWER_MS = 300_000;
/** Images and audio are long strings, which cost little to parse, so they have room of their own. */
const MAX_MEDIA_CHARS = 16 * MIB;
const INVALID_PARAMS = -32602;

/** The client that made a call. Only that client is given the call's requests. */
export interface Answerer {
  tenantId: string;
  keyId: string;
  connection: string | null;
}

export interface PendingInput {
  id: string;
  /** The server's key for the request. */
  name: string;
  request: InputRequest;
}

/** The server gets an error in place of an answer whose number would reach it changed. */
function refuseInexact(answer: InputAnswer): InputAnswer {
  const path = 'result' in answer ? findInexactNumber(answer.result) : undefined;
  return path ? { error: { code: INVALID_PARAMS, message: `${path.join('.')} ${INEXACT_NUMBER}.` } } : answer;
}

function serializeRequest(request: InputRequest, maxBytes: number): string {
  let mediaChars = 0;
  const json = JSON.stringify(request, (key, value: unknown) => {
    if (key === 'data' && typeof value === 'string') mediaChars += value.length;
    return value;
  });
  if (Buffer.byteLength(json) <= maxBytes + Math.min(mediaChars, MAX_MEDIA_CHARS)) return json;
  throw new Problem(
    'too_large',
    `The MCP server's request for input is over ${maxBytes} bytes, and ${MAX_MEDIA_CHARS} more for images and audio.`,
  );
}

/** Carries an MCP server's requests for input from a worker to the gateway that has the client, and answers back. */
@Injectable()
export class CallInputs {
  private readonly asked = new EventEmitter().setMaxListeners(0);
  private readonly answered = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly bus: Bus,
  ) {
    bus.subscribe(ASKED, (callId) => this.asked.emit(callId));
    bus.subscribe(ANSWERED, (callId) => this.answered.emit(callId));
  }

  /** For the worker: resolves once every request has its answer. */
  async ask(
    call: Answerer & { callId: string; user: string | null },
    requests: Record<string, InputRequest>,
    signal: AbortSignal,
  ): Promise<Record<string, InputAnswer>> {
    const { tenantId, callId } = call;
    const data = await mapPaced(tenantId, Object.entries(requests), ([name, request]) => ({
      ...call,
      id: uuid(),
      name,
      request: serializeRequest(request, this.config.maxBodyBytes),
    }));
    const where = { callId, id: { in: data.map(({ id }) => id) } };
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('call inputs'), hashtext(${callId}))`;
      const [open] = await tx.$queryRaw<{ bytes: number }[]>`
        SELECT coalesce(sum(octet_length(request)), 0)::float8 AS bytes FROM call_inputs WHERE call_id = ${callId}::uuid`;
      const maxBytes = this.config.maxBodyBytes + MAX_MEDIA_CHARS;
      // A client may be given them all in one reply.
      if (data.reduce((sum, { request }) => sum + request.length, open?.bytes ?? 0) > maxBytes)
        throw new Problem(
          'too_large',
          `The MCP server's open requests for input are over ${maxBytes} bytes.`,
        );
      await tx.callInput.createMany({ data });
    });
    try {
      return await this.awaitAnswers(tenantId, where, signal);
    } finally {
      await this.database.inTenant(tenantId, (tx) => tx.callInput.deleteMany({ where }));
    }
  }

  /** Tells of a call's new requests, and again each second until they are taken. Returns what ends that. */
  watch(callId: string, listener: () => void): () => void {
    this.asked.on(callId, listener);
    return () => this.asked.off(callId, listener);
  }

  /** A call's unanswered requests. With `onlyNew`, those that nobody has taken before. */
  take(answerer: Answerer, callId: string, onlyNew = false): Promise<PendingInput[]> {
    return pageReads.run(answerer.tenantId, () => this.markDelivered(answerer, callId, onlyNew));
  }

  private async markDelivered(answerer: Answerer, callId: string, onlyNew: boolean): Promise<PendingInput[]> {
    const rows = await this.database.inTenant(answerer.tenantId, (tx) =>
      tx.callInput.updateManyAndReturn({
        where: { ...answerer, callId, answer: null, isDelivered: onlyNew ? false : Prisma.skip },
        data: { isDelivered: true },
      }),
    );
    return mapPaced(answerer.tenantId, rows, ({ id, name, request }) => ({
      id,
      name,
      request: parseStored(inputRequestSchema, request),
    }));
  }

  /** An answer to a request that is not this client's, or no longer waits, is dropped. */
  async answer(answerer: Answerer, callId: string, id: string, answer: InputAnswer): Promise<void> {
    await this.database.inTenant(answerer.tenantId, (tx) =>
      tx.callInput.updateMany({
        where: { ...answerer, callId, id, answer: null },
        data: { answer: JSON.stringify(refuseInexact(answer)) },
      }),
    );
    this.bus.publish(ANSWERED, callId);
  }

  private async awaitAnswers(
    tenantId: string,
    where: { callId: string; id: { in: string[] } },
    signal: AbortSignal,
  ): Promise<Record<string, InputAnswer>> {
    const began = performance.now();
    for (;;) {
      signal.throwIfAborted();
      const changed = this.nextChange(where.callId, signal);
      const rows = await this.database.inTenant(tenantId, (tx) =>
        tx.callInput.findMany({ where, omit: { request: true } }),
      );
      const answered = rows.flatMap(({ name, answer }) => (answer === null ? [] : { name, answer }));
      if (answered.length === where.id.in.length) {
        return Object.fromEntries(
          await mapPaced(
            tenantId,
            answered,
            ({ name, answer }) => [name, parseStored(inputAnswerSchema, answer)] as const,
          ),
        );
      }
      const isDelivered = rows.every((row) => row.isDelivered);
      if (performance.now() - began > (isDelivered ? ANSWER_MS : DELIVERY_MS)) {
        const cause = isDelivered ? 'did not answer in time' : 'was no longer waiting for the call';
        throw new Problem('input_unavailable', `The MCP server asked for input, and the client ${cause}.`);
      }
      if (!isDelivered) this.bus.publish(ASKED, where.callId);
      await changed;
    }
  }

  private async nextChange(callId: string, stopped: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(POLL_MS)]);
    await EventEmitter.once(this.answered, callId, { signal }).catch(() => undefined);
  }
}
