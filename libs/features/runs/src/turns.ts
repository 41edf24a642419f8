import { Injectable, Module } from '@nestjs/common';
import { parse } from 'secure-json-parse';
import { digestJson } from '#shared/audit-chain';
import {
  type DeferredCall,
  Calls,
  CallsModule,
  isTransient,
  ResultsForModels,
  ignoreTransient,
  ToolDirectory,
  type Origin,
} from '#execution/calls';
import { restoreArgumentNames, type CatalogTool } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  idSchema,
  isDeeperThan,
  isFinal,
  isJsonObject,
  labelSchema,
  markRoundedIntegers,
  errorMessage,
  Problem,
  RESULT_TOOL,
  type Artifact,
  type Call,
  type JsonObject,
  type Principal,
  type RefusedCall,
  type Turn,
  type TurnRequest,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { DIALECTS, type Answer, type WrittenCall } from '#shared/dialects';
import { resolveEndUser } from '#security/identity';
import { PolicyModule, Redactors } from '#security/policy';
import { log } from '#platform/telemetry';
import { TenantLimiter, runPaced } from '#platform/process';
import { findIgnoringCase } from './folded-names.js';

/** After these, a turn starts nothing more. */
const ENDING_REFUSALS = ['idempotency_conflict', 'unauthenticated'];

interface Result {
  written: WrittenCall;
  call: DeferredCall | RefusedCall;
  fault?: { error: unknown };
}

interface RenderedCall {
  call: Call | RefusedCall;
  answer: Omit<Answer, 'images'>;
  /** Those that the model is shown, if they are images. */
  files: Artifact[];
}

type Deferrer = ReturnType<Calls['createDeferrer']>;

/** The same call, but its `args` and `data` are parsed at each use. Parsed, they can take twenty times the memory. */
function withValuesAsText({ args, data, ...rest }: Call): Call {
  const [argsJson, dataJson] = [JSON.stringify(args), JSON.stringify(data ?? null)];
  return {
    ...rest,
    get args() {
      return JSON.parse(argsJson) as Call['args'];
    },
    get data() {
      return JSON.parse(dataJson) as Call['data'];
    },
  };
}

const isUnfinished = ({ call, fault }: Result): boolean =>
  call.status === 'refused' ? fault !== undefined : !isFinal(call.status);

function toRefusedCall({ name }: WrittenCall, code: string, message: string): RefusedCall {
  return { id: null, tool: name, status: 'refused', error: { code, message } };
}

/** For a call that failed through no fault of the model's. */
function toRefusedByError(written: WrittenCall, error: unknown): RefusedCall {
  if (error instanceof Problem) return toRefusedCall(written, error.code, error.message);
  if (isTransient(error))
    return toRefusedCall(written, 'unavailable', 'A store cannot be reached. Try again shortly.');
  log.error({ err: error }, 'a call of a turn failed');
  return toRefusedCall(written, 'internal', 'Something went wrong on our side. The log has the cause.');
}

const callIdempotencyKey = (turnKey: string, index: number): string => `turn:${digestJson(turnKey)}:${index}`;

/** Runs the tool calls in a model's reply, and words their results as its provider wants them. */
@Injectable()
export class Turns {
  /** It refuses none, since their calls are accepted already. */
  private readonly largeTurns = new TenantLimiter({ what: 'turns', perTenant: 2, maxWaiting: Infinity });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly toolDirectory: ToolDirectory,
    private readonly calls: Calls,
    private readonly results: ResultsForModels,
    private readonly redactors: Redactors,
  ) {}

  async run(principal: Principal, request: TurnRequest, origin: Origin = {}): Promise<Turn> {
    const { format, message, session } = request;
    const user = resolveEndUser(principal, request.user);
    const reading = await runPaced(principal.tenantId, () => DIALECTS[format].read(message));
    if (reading.steps.flat().length > this.config.maxTurnCalls)
      throw new Problem('too_large', `A turn may hold at most ${this.config.maxTurnCalls} calls.`);
    const { idempotencyKey: turnKey } = origin;
    const requestDigest = await runPaced(principal.tenantId, () =>
      digestJson({ format, message, user, session }),
    );
    if (turnKey) await this.assertSameTurn(principal, turnKey, requestDigest);

    const done: Result[] = [];
    const defer = this.calls.createDeferrer(principal);
    let unfinished: Result['call'] | undefined;
    for (const step of reading.steps) {
      const results = await Promise.all(
        step.map(async (written, index): Promise<Result> => {
          if (unfinished) {
            const cause = `Not started, because ${unfinished.tool} before it has not ended.`;
            return { written, call: toRefusedCall(written, 'not_started', cause) };
          }
          const idempotencyKey = turnKey && callIdempotencyKey(turnKey, done.length + index);
          return this.submit(principal, written, request, defer, {
            ...origin,
            idempotencyKey,
            requestDigest,
            sender: 'model',
          }).then(
            (call) => ({ written, call }),
            (error: unknown) => ({ written, call: toRefusedByError(written, error), fault: { error } }),
          );
        }),
      );
      done.push(...results);
      // Once a call is accepted its id must get back, or sending the turn again would repeat it.
      const fault = results.find((result) => result.fault)?.fault;
      if (fault && done.every(({ call }) => call.status === 'refused')) throw fault.error;
      unfinished ??= results.find(isUnfinished)?.call;
    }
    const options = { format, images: request.images ?? reading.showsImages };
    const answer = (): Promise<{ calls: Turn['calls']; answers: Answer[] }> =>
      this.answer(principal, done, options);
    const hasLarge = done.some(({ call }) => call.status !== 'refused' && call.isLarge);
    const { calls, answers } = await (hasLarge ? this.largeTurns.run(principal.tenantId, answer) : answer());
    return { calls, messages: answers.length > 0 ? reading.messagesFor(answers) : [], text: reading.text };
  }

  /** One call at a time, so that only one large call is held parsed. */
  private async answer(
    { tenantId }: Principal,
    results: Result[],
    { format, images: showsImages }: Pick<TurnRequest, 'format' | 'images'>,
  ): Promise<{ calls: Turn['calls']; answers: Answer[] }> {
    const { describeCall } = DIALECTS[format];
    const render = async ({ written, call: given }: Result): Promise<RenderedCall> => {
      const call = given.status === 'refused' ? given : await given.viewOrOutline();
      const answer = { call: written, ...(await this.results.render(tenantId, call, { describeCall })) };
      if (call.status === 'refused') return { call, answer, files: [] };
      const isLarge = given.status !== 'refused' && given.isLarge;
      return {
        call: isLarge ? await runPaced(tenantId, () => withValuesAsText(call)) : call,
        answer,
        files: showsImages ? call.artifacts : [],
      };
    };
    const rendered: RenderedCall[] = [];
    for (const result of results) rendered.push(await render(result));
    const loaded = await this.results
      .loadImages(
        tenantId,
        rendered.flatMap(({ files }) => files),
      )
      .catch(ignoreTransient);
    return {
      calls: rendered.map(({ call }) => call),
      answers: rendered.map(({ answer, files }) => ({
        ...answer,
        images: files.flatMap(({ id }) => loaded?.get(id) ?? []),
      })),
    };
  }

  private async submit(
    principal: Principal,
    written: WrittenCall,
    { format, user, session, waitMs }: TurnRequest,
    defer: Deferrer,
    origin: Origin,
  ): Promise<Result['call']> {
    try {
      if (written.flaw) throw new Problem('invalid_arguments', written.flaw);
      if (!labelSchema.safeParse(written.name).success)
        throw new Problem('tool_not_found', 'That is not the name of a tool.');
      const tool = await this.find(principal, written.name, format === 'wasp');
      const given = await runPaced(principal.tenantId, () => this.parseArguments(written));
      if (!tool && written.name === RESULT_TOOL)
        return await this.collect(principal, given.id, waitMs, defer);
      const args = await restoreArgumentNames(principal.tenantId, tool, given);
      return await this.calls.submitThen(
        principal,
        { tool: tool?.name ?? written.name, args, user, session },
        waitMs,
        origin,
        defer,
      );
    } catch (error) {
      if (!(error instanceof Problem) || isTransient(error) || ENDING_REFUSALS.includes(error.code))
        throw error;
      return toRefusedCall(written, error.code, error.message);
    }
  }

  private async collect(
    principal: Principal,
    id: unknown,
    waitMs: number,
    defer: Deferrer,
  ): Promise<DeferredCall> {
    const parsed = idSchema.safeParse(id);
    if (!parsed.success) throw new Problem('invalid_arguments', 'id: must be the id of a call.');
    return defer(await this.calls.readWhenEnded(principal, parsed.data, waitMs));
  }

  /** A tool that is missing or broken is left for admission to refuse, or to match with an earlier call. */
  private async find(
    principal: Principal,
    name: string,
    ignoresCase: boolean,
  ): Promise<CatalogTool | undefined> {
    try {
      const tool = await this.toolDirectory.resolve(principal, name);
      return tool.unavailable ? undefined : tool;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (!ignoresCase) return undefined;
      return findIgnoringCase(principal.tenantId, await this.toolDirectory.tools(principal), name);
    }
  }

  private parseArguments({ args }: WrittenCall): JsonObject {
    let value: unknown;
    try {
      value = (typeof args === 'string' ? parse(markRoundedIntegers(args.trim() || '{}')) : args) ?? {};
    } catch (error) {
      throw new Problem('invalid_arguments', `The arguments are not JSON: ${errorMessage(error)}`);
    }
    const { maxJsonDepth } = this.config;
    if (isJsonObject(value) && !isDeeperThan(maxJsonDepth, value)) return value;
    throw new Problem(
      'invalid_arguments',
      `The arguments must be a JSON object, at most ${maxJsonDepth} levels deep.`,
    );
  }

  /** Checked before any call starts, so that a conflict has no effects. */
  private async assertSameTurn(
    { tenantId, keyId }: Principal,
    turnKey: string,
    digest: string,
  ): Promise<void> {
    const keys = Array.from({ length: this.config.maxTurnCalls }, (_, index) =>
      callIdempotencyKey(turnKey, index),
    );
    const earlier = await this.database.inTenant(tenantId, (tx) =>
      tx.call.findMany({
        where: { tenantId, keyId, idempotencyKey: { in: keys } },
        select: { tenantId: true, requestDigest: true, redactVersion: true },
      }),
    );
    for (const call of earlier) {
      if (call.requestDigest !== (await this.redactors.toStoredDigest(call, digest)))
        throw new Problem('idempotency_conflict', 'This Idempotency-Key was already used for another turn.');
    }
  }
}

@Module({ imports: [CallsModule, PolicyModule], providers: [Turns], exports: [Turns] })
export class TurnsModule {}
