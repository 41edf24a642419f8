import { Injectable } from '@nestjs/common';
import { Blobs, type BlobInfo, type ByteSource } from '#platform/storage';
import { Catalog, type SkillVersion } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  callableTools,
  callClientSchema,
  findInputKind,
  toCapabilities,
  type CallClient,
  type InputAnswer,
  type InputRequest,
  type Progress,
  decisionSchema,
  isConnector,
  MIB,
  opaqueObject,
  parseStored,
  Problem,
  type Artifact,
  type CallResult,
  type Decision,
  type HttpResponse,
  type JsonObject,
  type LogMessage,
  type OutputChunk,
  type Tenant,
  type Tool,
} from '#shared/contracts';
import { findDataMissingFromOutput, MAX_SHOWN_DATA_CHARS } from '#shared/dialects';
import type { EgressRights } from '#platform/egress';
import { findCredentials } from '#shared/formats';
import { privateHostsFor, Tenants } from '#security/identity';
import { OutputLog } from '#platform/redis';
import { runPaced, yieldToOtherTenants } from '#platform/process';
import { Scrubber, Vault, type Secret } from '#security/vault';
import { ANSWER_MS, CallInputs } from '../inputs/call-inputs.js';
import type { Instance, InstanceSpec } from '../instances/instance.js';
import { InstanceHost, type InstanceCall } from '../instances/instance-host.js';
import type { ClaimedCall } from '../store/call-writer.js';
import { LiveOutput } from './live-output.js';
import type { AttachedFile, RunningCall, ToolResult } from './runtime.js';

const MAX_ERROR_CHARS = 2000;
const MAX_HOSTS = 100;

type CallControls = Pick<RunningCall, 'signal' | 'restartClock' | 'releaseSlot' | 'reserveMemory'>;

/** Cuts text without splitting a character in two. */
const cut = (text: string, length: number): string => text.slice(0, length).replace(/[\ud800-\udbff]$/, '');

const cutNote = (note: string, length: number): string =>
  note.length > length ? `${cut(note, length)}… The rest of this note is left out.` : note;

/** At most `maxBytes` of the text as UTF-8, a piece at a time so that long text does not hold the event loop. */
async function* encodeInPieces(tenantId: string, text: string, maxBytes: number): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  for (let rest = text, room = maxBytes; rest;) {
    const piece = Buffer.allocUnsafe(Math.min(room, 3 * rest.length, MIB));
    const { read, written } = await runPaced(tenantId, () => encoder.encodeInto(rest, piece));
    if (read === 0) return;
    yield piece.subarray(0, written);
    [rest, room] = [rest.slice(read), room - written];
    if (rest) await yieldToOtherTenants(tenantId);
  }
}

@Injectable()
export class CallContexts {
  constructor(
    readonly config: Config,
    readonly blobs: Blobs,
    readonly outputLog: OutputLog,
    readonly vault: Vault,
    readonly instances: InstanceHost,
    readonly inputs: CallInputs,
    private readonly catalog: Catalog,
    private readonly tenants: Tenants,
  ) {}

  async open(row: ClaimedCall, controls: CallControls): Promise<CallContext> {
    const source =
      row.skillOwner && row.skillDigest
        ? await this.catalog.versionFor(row.tenantId, row.skillOwner, row.skillDigest)
        : undefined;
    const tool = source
      ? callableTools(source.skill).find(({ id }) => id === row.toolId)
      : this.catalog.builtin(row.toolId);
    if (!tool) throw new Problem('tool_not_found', `This worker does not know the tool ${row.tool}.`);
    const tenant = await this.tenants.get(row.tenantId);
    // Building the context parses the arguments, and most tools serialize them again.
    return runPaced(tenant.id, () => new CallContext(this, row, tenant, tool, source, controls), 2);
  }
}

/** The `RunningCall` given to a tool. Also applies size limits and secret masking to the result. */
export class CallContext implements RunningCall {
  readonly id: string;
  readonly keyId: string;
  readonly user: string | null;
  readonly session: string | null;
  readonly depth: number;
  readonly redactVersion: number | null;
  readonly timeoutMs: number;
  readonly maxDataBytes: number;
  readonly maxFileBytes: number;
  readonly args: JsonObject;
  readonly decision: Decision;
  readonly isDryRun: boolean;
  readonly egress: EgressRights;
  readonly scrubber: Scrubber;
  readonly signal: AbortSignal;
  readonly restartClock: CallControls['restartClock'];
  readonly releaseSlot: CallControls['releaseSlot'];
  readonly reserveMemory: CallControls['reserveMemory'];
  readonly overlap: string | null;
  readonly client?: CallClient;
  isRestarted = false;
  private readonly claim: InstanceCall;
  private readonly artifacts: Artifact[] = [];
  private readonly hosts = new Set<string>();
  private readonly live: LiveOutput;

  constructor(
    private readonly services: CallContexts,
    row: ClaimedCall,
    readonly tenant: Tenant,
    readonly tool: Tool,
    readonly source: SkillVersion | undefined,
    { signal, restartClock, releaseSlot, reserveMemory }: CallControls,
  ) {
    this.signal = signal;
    this.restartClock = restartClock;
    this.releaseSlot = releaseSlot;
    this.reserveMemory = reserveMemory;
    this.scrubber = new Scrubber(tenant.id);
    this.claim = {
      id: row.id,
      tenant,
      signal,
      affinity: row.affinity,
      overlap: row.overlap,
      instanceId: row.instanceId,
    };
    this.overlap = row.overlap;
    if (row.client !== null) this.client = parseStored(callClientSchema, row.client);
    this.id = row.id;
    this.keyId = row.keyId;
    this.user = row.user;
    this.session = row.session;
    this.depth = row.depth;
    this.redactVersion = row.redactVersion;
    this.timeoutMs = row.timeoutMs;
    this.maxDataBytes = services.config.maxDataBytes;
    this.maxFileBytes = services.config.maxFileBytes;
    this.args = parseStored(opaqueObject, row.args);
    this.decision = parseStored(decisionSchema, row.decision);
    this.isDryRun = row.dryRun;
    if (source && isConnector(source.skill))
      for (const value of findCredentials(tool.binding)) this.scrubber.add(value, { mayBeSetting: true });
    this.live = new LiveOutput(services.outputLog, tenant.id, row.id, this.scrubber);
    this.egress = {
      tenantId: tenant.id,
      policyHosts: row.dryRun ? [] : this.decision.hosts,
      tool: row.tool,
      tcp: row.dryRun ? [] : this.decision.tcp,
      skillHosts: source?.skill.onlyHosts,
      privateHosts: privateHostsFor(tenant, { name: row.tool, source }),
      onContact: (host) => {
        if (this.hosts.size < MAX_HOSTS) this.hosts.add(host);
      },
      mask: (text) => this.scrubber.text(text),
      signal,
    };
  }

  async secret(name: string): Promise<Secret | undefined> {
    if (this.isDryRun) return undefined;
    if (this.source && !this.source.skill.secrets.some((declared) => declared.name === name))
      return undefined;
    const secret = await this.services.vault.find(this.tenant.id, name, this.user);
    if (!secret) return undefined;
    await runPaced(this.tenant.id, () => this.scrubber.add(secret.value, { mayBeSetting: secret.expose }));
    await this.scrubber.prepare();
    return secret;
  }

  useInstance<Held extends Instance, Result>(
    spec: InstanceSpec<Held>,
    work: (instance: Held) => Promise<Result>,
  ): Promise<Result> {
    return this.services.instances.use(this.claim, spec, (instance, isRestarted) => {
      this.isRestarted ||= isRestarted;
      return work(instance);
    });
  }

  closeInstance(): Promise<void> {
    return this.services.instances.forget(this.claim);
  }

  async requestInput(
    requests: Record<string, InputRequest>,
    signal: AbortSignal,
  ): Promise<Record<string, InputAnswer>> {
    const { id: callId, tenant, keyId, user, client } = this;
    const missing = Object.values(requests)
      .map(findInputKind)
      .filter((kind) => !client?.answers.includes(kind));
    if (!client || missing.length > 0) {
      const message = `The MCP server asked for input (${[...new Set(missing)].join(', ')}), which this caller cannot give. Call the tool from an MCP client that can.`;
      throw new Problem('input_unavailable', message, { requiredCapabilities: toCapabilities(missing) });
    }
    this.restartClock(ANSWER_MS);
    try {
      const asker = { tenantId: tenant.id, keyId, connection: client.connection, callId, user };
      return await this.services.inputs.ask(asker, await this.scrubber.json(requests), signal);
    } finally {
      // A request that was withdrawn may end after its call has.
      if (!signal.aborted) this.restartClock();
    }
  }

  reportProgress(progress: Progress): void {
    this.live.writeProgress(progress);
  }

  reportLog(message: LogMessage): void {
    this.live.writeLog(message);
  }

  reportTask(): void {
    this.live.writeTask();
  }

  emit(chunk: OutputChunk): void {
    this.live.write(chunk);
  }

  async attach(file: AttachedFile, content: ByteSource): Promise<Artifact> {
    const { scrubber } = this;
    const name = scrubber.text(file.name);
    const contentType = file.contentType && scrubber.text(file.contentType);
    const blob = { name, contentType, callId: this.id };
    const { blobs } = this.services;
    const masked =
      scrubber.isEmpty || file.isMasked ? content : scrubber.stream(blobs.withinLimit(name, content));
    return this.addArtifact(await blobs.put(this.tenant.id, blob, masked));
  }

  async keepWholeOutput(text: string): Promise<void> {
    await this.keepOverflow('output.txt', await this.scrubber.json(text));
  }

  private async keepOverflow(name: string, masked: string): Promise<void> {
    const { blobs } = this.services;
    const open = (): ByteSource => encodeInPieces(this.tenant.id, masked, this.maxFileBytes);
    this.addArtifact(await blobs.putOverflow(this.tenant.id, { name, callId: this.id }, open));
  }

  /** Field by field, since a short secret may be part of a field's name. */
  private async maskResponse({ status, headers, declared }: HttpResponse): Promise<HttpResponse> {
    const { scrubber } = this;
    return {
      status,
      headers: await scrubber.json(headers),
      ...(declared && { declared: await scrubber.json(declared) }),
    };
  }

  private addArtifact(blob: BlobInfo): Artifact {
    const artifact = { ...blob, url: `/v1/calls/${this.id}/artifacts/${blob.id}` };
    this.artifacts.push(artifact);
    return artifact;
  }

  async conclude(given: ToolResult): Promise<CallResult> {
    const { scrubber } = this;
    const { maxOutputChars, maxDataBytes } = this.services.config;
    const outputLimit = this.tool.maxOutputChars ?? maxOutputChars;
    let output = await scrubber.json(given.output);
    let data = await scrubber.json(given.data ?? null);
    let truncated = given.truncated ?? false;
    const content = given.content && (await scrubber.json(given.content));
    const contentJson = content && (await runPaced(this.tenant.id, () => JSON.stringify(content)));
    const hasContent = contentJson !== undefined && contentJson.length <= maxDataBytes;
    // The output already holds all that text blocks say.
    if (contentJson && !hasContent && content.some(({ type }) => type !== 'text'))
      await this.keepOverflow('content.json', contentJson);
    const result = { output, data, artifacts: this.artifacts };
    const untold = await runPaced(
      this.tenant.id,
      () => findDataMissingFromOutput(this.tool.binding, result) ?? '',
    );
    if (output.length > outputLimit) {
      await this.keepOverflow('output.txt', output);
      [output, truncated] = [cut(output, outputLimit), true];
    }
    const json = await (given.dataJson
      ? scrubber.json(given.dataJson)
      : runPaced(this.tenant.id, () => JSON.stringify(data)));
    if (given.dataJson || Buffer.byteLength(json) > maxDataBytes) {
      await this.keepOverflow('data.json', json);
      [data, truncated] = [null, true];
    } else if (untold.length > MAX_SHOWN_DATA_CHARS) await this.keepOverflow('data.json', json);
    await this.live.end();
    const error = given.error
      ? { code: given.error.code, message: cut(await scrubber.json(given.error.message), MAX_ERROR_CHARS) }
      : null;
    return {
      output,
      data,
      error,
      truncated,
      artifacts: this.artifacts,
      hosts: [...this.hosts].map((host) => scrubber.text(host)),
      ...(given.truncated && !given.isOutputComplete && { incomplete: true }),
      ...(given.note && { note: cutNote(await scrubber.json(given.note), outputLimit) }),
      ...(hasContent && { content }),
      ...(this.isRestarted && { restarted: true }),
      ...(given.response && { response: await this.maskResponse(given.response) }),
    };
  }
}
