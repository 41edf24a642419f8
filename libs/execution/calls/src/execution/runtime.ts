import type { ByteSource } from '#platform/storage';
import type { SkillVersion } from '#execution/catalog';
import type {
  Artifact,
  Bundle,
  Skill,
  TestReport,
  CallClient,
  CallError,
  Decision,
  InputAnswer,
  InputRequest,
  LogMessage,
  Progress,
  HttpResponse,
  JsonObject,
  OutputChunk,
  Rehearsal,
  Tenant,
  Tool,
} from '#shared/contracts';
import type { EgressRights } from '#platform/egress';
import type { Scrubber, Secret } from '#security/vault';
import type { Instance, InstanceSpec } from '../instances/instance.js';

/** What a tool gets: the request, and the only capabilities that the tool may use. */
export interface RunningCall {
  id: string;
  tenant: Tenant;
  /** The key or person that made the call. */
  keyId: string;
  /** The end user whose workspace and secrets the call uses. Null for the whole tenant. */
  user: string | null;
  /** The caller's label for a conversation. */
  session: string | null;
  /** The number of ancestor calls. */
  depth: number;
  /** The policy version whose `redact` applies to the call and its children. */
  redactVersion: number | null;
  tool: Tool;
  /** The skill version that the call was admitted under. Absent for a built-in. */
  source?: SkillVersion;
  /** Checked against the tool's schema, with defaults filled in. */
  args: JsonObject;
  /** What policy decided for the call. */
  decision: Decision;
  timeoutMs: number;
  /** Larger `data` is kept as an artifact. */
  maxDataBytes: number;
  /** The size limit of an artifact. */
  maxFileBytes: number;
  /** Aborts at the timeout, on cancellation and when the lease is lost. The work must really stop. */
  signal: AbortSignal;
  /** Counts the timeout from now, with `extraMs` on top. For a start-up that is not the tool's own work. */
  restartClock: (extraMs?: number) => void;
  /**
   * Lets another call have this call's slot. For a call that only waits, and whose number is bounded otherwise.
   * With `when`, which must not reject, the slot is kept until then, even past the call's end.
   */
  releaseSlot: (when?: Promise<unknown>) => void;
  /** Runs `work` with the instance that admission chose for the call (see `findAffinity`). */
  useInstance<InstanceKind extends Instance, Result>(
    spec: InstanceSpec<InstanceKind>,
    work: (instance: InstanceKind) => Promise<Result>,
  ): Promise<Result>;
  /** Closes that instance because the caller asked to. */
  closeInstance(): Promise<void>;
  /** Set once `useInstance` has had to replace an instance that was lost. */
  isRestarted: boolean;
  /** A digest that is equal for the calls that may share an instance at one time. */
  overlap: string | null;
  /** Set for a call to an MCP server from an MCP client. */
  client?: CallClient;
  /** Asks that client, with the timeout paused. Rejects with `input_unavailable` if it cannot answer. */
  requestInput(
    requests: Record<string, InputRequest>,
    signal: AbortSignal,
  ): Promise<Record<string, InputAnswer>>;
  /** Pass these rights to the gate with every request. */
  egress: EgressRights;
  /** Applied to everything the call gives back. Add any credential that did not come from `secret`. */
  scrubber: Scrubber;
  /** A skill gets only the secrets that it declares. */
  secret(name: string): Promise<Secret | undefined>;
  /** Streams output to listeners. Only the result's `output` is stored. */
  emit(chunk: OutputChunk): void;
  reportProgress(progress: Progress): void;
  reportLog(message: LogMessage): void;
  /** Tells listeners that the MCP server has made a task of the call. */
  reportTask(): void;
  /** Stores a file as an artifact of the call. */
  attach(file: AttachedFile, content: ByteSource): Promise<Artifact>;
  /** Call once, before parsing the result's data. Waits until the tenant has room for it, and holds that until the call has ended. */
  reserveMemory(json: string): Promise<void>;
  /** Stores a long output now, for a tool that then gives only its start, with `truncated` and `isOutputComplete`. */
  keepWholeOutput(text: string): Promise<void>;
}

export interface AttachedFile {
  name: string;
  contentType?: string;
  /** The content has been through the call's `scrubber`. A second pass could mask parts of the masks. */
  isMasked?: boolean;
}

export interface ToolResult {
  /** Text for the model. Text over the limit is cut, and kept whole as an artifact. */
  output: string;
  /** The result as JSON, for programs. */
  data?: unknown;
  /** Replaces `data` over `maxDataBytes`: the JSON text, which is stored without being parsed. */
  dataJson?: string;
  /** For whoever is shown the result, where programs parse the output. A long one is cut. */
  note?: string;
  /** Set by a tool that is one HTTP request: the reply's status and headers. */
  response?: HttpResponse;
  /** An MCP tool's content blocks. They are left out if they are over `maxDataBytes`. */
  content?: JsonObject[];
  /** Makes the call `failed`. After an abort, return an error together with the partial output. */
  error?: CallError;
  /** The tool itself left something out. */
  truncated?: boolean;
  /** With `truncated`: what was left out is no part of the output, or `keepWholeOutput` stored it. Otherwise the call is `incomplete`. */
  isOutputComplete?: boolean;
  /** For a resumable tool: give up the slot, and be started again once the child calls end, or after `waitMs`. */
  waitFor?: 'children' | 'delay';
  /** With `waitFor`: the minimum wait before the call resumes. */
  waitMs?: number;
  /** With `waitFor`: how many children are unfinished. The call then resumes once any ends, or after `waitMs` at the latest. */
  awaitedChildren?: number;
}

export type ResumeCondition = Pick<ToolResult, 'waitMs' | 'awaitedChildren'>;

/** A skill that is not installed yet, as its loader read it. */
export interface CandidateSkill {
  /** The platform, for a skill that is to be shared. */
  tenant: Tenant;
  skill: Skill;
  files: Bundle;
  signal: AbortSignal;
}

/** A skill with what only running it shows, such as an MCP server's tools. */
export interface DiscoveredSkill {
  skill: Skill;
  /** An archive that is kept with the version, for the runtime's own use. */
  dependencies?: Uint8Array;
}

/** The one interface that runtimes and built-ins implement. A thrown `Problem` fails the call with its code. */
export interface Runtime {
  run(call: RunningCall): Promise<ToolResult>;
  /** Why this worker cannot run such tools just now. Callers see it in the listing and in a 503. */
  unavailable?(): string | undefined;
  /** Finds out what a call would do, on a throwaway copy, changing nothing. Undefined if it cannot be rehearsed. */
  rehearse?(call: RunningCall): Promise<Rehearsal | undefined>;
  /** For a dry run of a tool that cannot be rehearsed: the request it would send, without credentials. */
  preview?(call: RunningCall): JsonObject | Promise<JsonObject>;
  /** Completes a skill whose `discovery` names this runtime, at install time. A `Problem` refuses the skill. */
  discover?(candidate: CandidateSkill): Promise<DiscoveredSkill>;
  /** Runs the tests that come with a skill. */
  test?(candidate: CandidateSkill): Promise<TestReport>;
}
