import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { GIB, hostPatternSchema, LANES, laneSchema, MIB, TIERS, tierSchema } from '#shared/contracts';
import { commaList, count, json } from './fields.js';
import { s3UrlSchema } from './s3-url.js';

const longKey = z.string().min(32, 'must be 32 characters or more');

function isTimeZone(timeZone: string): boolean {
  try {
    return timeZone === 'UTC' || Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const server = {
  home: z
    .string()
    .transform((path) => resolve(path))
    .default(join(homedir(), '.skillyard'))
    .describe('State of `serve` and the CLI. Two homes run side by side.'),
  host: z.string().default('127.0.0.1').describe('Address the gateway listens on.'),
  port: z.coerce.number().int().min(0).max(65535).default(9090).describe('Its port; 0 picks a free one.'),
  metricsHost: z.string().default('127.0.0.1').describe('Address that metrics are served on.'),
  metricsPort: z.coerce
    .number()
    .int()
    .min(0)
    .max(65534)
    .optional()
    .describe("Serves `/metrics`, `/healthz` and `/readyz`. Under `serve` the worker's is one higher."),
  readyNeedsWorker: z
    .stringbool()
    .default(false)
    .describe("The gateway's `/readyz` also waits for a worker. `serve` turns it on."),
  publicUrl: z.url().optional().describe('The address people reach the gateway at, for links.'),
  trustProxy: z
    .stringbool()
    .default(false)
    .describe(
      "Takes a client's address from `X-Forwarded-For`. Only if every request comes through a proxy that appends to it.",
    ),
  operatorKey: longKey.optional().describe('Manages tenants and queues. `serve` generates and saves one.'),
  masterKey: longKey.optional().describe('Encrypts stored secrets. `serve` generates and saves one.'),
  firstAdminKey: longKey
    .optional()
    .describe('On an empty database, the gateway creates the tenant `default` with this admin key.'),
  spareMasterKeys: commaList(longKey, [], 'Master keys that may still decrypt, during a rotation.'),
  databaseUrl: z.string().optional().describe('An outside Postgres. `serve` starts a private one.'),
  redisUrl: z.string().optional().describe('An outside Redis. `serve` starts a private one.'),
  redisPrefix: z.string().default('skillyard').describe('Keeps installs apart on one Redis.'),
  s3Url: s3UrlSchema
    .optional()
    .describe('Keeps artifacts and skill bundles in S3: `s3://BUCKET/PREFIX?region=REGION&endpoint=URL`.'),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('Least level logged.'),
  grantDays: count(30, "How long an MCP client's OAuth grant lasts before it needs consent again."),
  egressAllow: commaList(
    hostPatternSchema,
    [],
    'Non-public hosts, `host:port` or ranges open to every tenant.',
  ),
};

const client = {
  url: z.url().optional().describe('What the CLI and the SDK talk to. Default: the local home.'),
  key: z.string().optional().describe('The key they use. Default: the admin key in the local home.'),
  tenant: z
    .string()
    .optional()
    .describe("The tenant's slug, for `skillyard login` and for a key that is a JWT."),
};

const worker = {
  workerLanes: commaList(laneSchema, LANES, 'The lanes a worker serves.'),
  workerTiers: commaList(tierSchema, TIERS, 'The tiers a worker serves.'),
  inProcessSlots: count(256, 'Calls a worker runs at once in its own process.'),
  sandboxSlots: count(8, 'Calls a worker runs at once in sandboxes.'),
  livePrograms: count(16, 'Programs that a worker keeps in memory, without a slot, while their calls run.'),
  programComputeMs: count(30_000, 'How long a program may compute in all, apart from its waits.'),
  tenantSharePercent: count(75, "The most of a lane's slots that one tenant may hold."),
  leaseMs: count(15_000, 'How long a silent worker keeps its calls. Renewed four times in this span.'),
  drainMs: count(30_000, 'How long a stopping worker lets running calls finish.'),
  queueTimeoutMs: count(3_600_000, 'How long a call may stay queued.'),
  approvalMs: count(86_400_000, 'How long a held call waits for a decision.'),
  retentionDays: count(
    30,
    'How long calls, refusals, artifacts and events are kept. The audit chain is kept for ever.',
  ),
  expiryMs: count(60_000, 'Time between deletions of what is older than that.'),
  learnMs: count(10_000, 'Time between looks for repeated sequences of calls.'),
  checkpointMs: count(60_000, 'Time between signed audit checkpoints, while entries arrive.'),
};

const folder = z.string().transform((path) => resolve(path));

const skills = {
  skillFolders: commaList(
    folder,
    [],
    'Folders watched for the tenant `default`; the first wins. `serve` adds the usual ones.',
  ),
  sharedSkillFolders: commaList(folder, [], 'Folders watched for skills that every tenant gets.'),
  registryUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('An outside skill registry for the marketplace. Default: the built-in one.'),
  registryToken: z.string().optional().describe('A bearer token for that registry.'),
  generationAttempts: count(3, 'How often a model may try to write a skill whose tests pass.'),
  installWaitMs: count(
    30_000,
    'How long a request waits for an install before it answers 202. Of bundles over 8 MiB, two start at once.',
  ),
  pythonIndexUrl: z
    .url()
    .optional()
    .describe("Where skills and workspaces get Python packages. Default: pip's own."),
  npmRegistryUrl: z.url().optional().describe("Where they get npm packages. Default: npm's own."),
};

const sandbox = {
  sandbox: z
    .enum(['docker', 'bubblewrap', 'kubernetes'])
    .optional()
    .describe('Default: Docker if an engine answers at the first start, then remembered.'),
  sandboxImage: z
    .string()
    .optional()
    .describe('Your own sandbox image. Kubernetes needs one. Default: ours, built once.'),
  buildNetwork: z.string().default('default').describe("The network of the Docker driver's image builds."),
  sandboxRuntime: z
    .string()
    .optional()
    .describe("Docker's runtime for sandboxes (`runsc` is gVisor), or their pods' runtime class."),
  sandboxMemoryBytes: count(512 * MIB, "A sandbox's memory."),
  sandboxCpus: z.coerce.number().min(0.01).default(1).describe("A sandbox's processors."),
  sandboxProcesses: count(256, "A sandbox's processes and threads."),
  sandboxOutputBytes: count(4 * MIB, 'What a call may print before it is stopped.'),
  sandboxIdleMs: count(300_000, 'How long an unused sandbox stays warm.'),
  warmSandboxes: count(8, 'Idle sandboxes that a worker keeps for one tenant.'),
  workerWarmSandboxes: count(32, 'Idle sandboxes that a worker keeps in all.'),
  kernelMemoryBytes: count(2 * GIB, "The memory of a kernel's sandbox."),
  instanceIdleMs: count(1_800_000, 'How long an unused kernel, browser or MCP server lives.'),
  workerInstances: count(256, 'Instances that a worker holds in all.'),
  rehearsalBytes: count(128 * MIB, 'How much of a workspace a rehearsal copies, into memory.'),
  rehearsalMs: count(10_000, 'How long a rehearsal lets the work run.'),
  brokerImages: commaList(z.string(), [], 'The images that `broker` may run.'),
  brokerContainers: count(5, 'Containers that `broker` may keep for one tenant.'),
};

const kubernetes = {
  kubernetesNamespace: z.string().default('skillyard-sandboxes').describe('The namespace of sandbox pods.'),
  kubernetesStorageClass: z
    .string()
    .optional()
    .describe("The class of each workspace's claim. Default: the cluster's default class."),
  kubernetesClaimBytes: count(
    2 * GIB,
    "The size of each workspace's claim. Keep it above the workspace limit.",
  ),
  kubernetesTenantClaims: count(
    100,
    'Such claims per tenant, since each reserves its size however empty it is.',
  ),
  kubernetesSharedClaim: z
    .string()
    .optional()
    .describe('A ReadWriteMany claim that holds every workspace as a folder, in place of a claim for each.'),
  kubernetesStartMs: count(120_000, 'How long a pod may take to be scheduled, get its volume and start.'),
  kubernetesPod: json(
    z.strictObject({
      nodeSelector: z.record(z.string(), z.string()).optional(),
      tolerations: z.array(z.looseObject({})).optional(),
      priorityClassName: z.string().optional(),
      imagePullSecrets: z.array(z.strictObject({ name: z.string() })).optional(),
    }),
    'JSON with the `nodeSelector`, `tolerations`, `priorityClassName` or `imagePullSecrets` of sandbox pods.',
  ),
};

const builtins = {
  timeZone: z
    .string()
    .refine(isTimeZone, 'must be an IANA time zone, such as Europe/Madrid')
    .default('UTC')
    .describe("The time zone of schedules that name none, and of skills' crons."),
  priceUrl: z
    .url()
    .default('https://api.coinbase.com/v2/prices/{symbol}-USD/spot')
    .describe('The JSON source of price alerts.'),
  pricePath: z
    .string()
    .default('data.amount')
    .describe('Where the price is in that JSON. It may hold `{symbol}` too.'),
  searchProvider: z
    .enum(['duckduckgo', 'searxng', 'brave'])
    .default('duckduckgo')
    .describe('What `web_search` asks.'),
  duckduckgoUrl: z
    .url()
    .default('https://html.duckduckgo.com/html/')
    .describe("DuckDuckGo's HTML results page."),
  searxngUrl: z.url().optional().describe('Your SearXNG, with its `json` format turned on.'),
  braveUrl: z
    .url()
    .default('https://api.search.brave.com/res/v1/web/search')
    .describe("Brave's web search API."),
  smtpUrl: z
    .url({ protocol: /^smtps?$/ })
    .default('smtps://smtp.gmail.com')
    .describe('Where a mail account that names no servers sends.'),
  imapUrl: z
    .url({ protocol: /^imaps?$/ })
    .default('imaps://imap.gmail.com')
    .describe('Where it reads.'),
  browserImage: z
    .string()
    .optional()
    .describe('Your own image with Node, Python and Chromium. Default: ours, built at first need.'),
  chromium: z
    .string()
    .optional()
    .describe(
      "Chromium's own program, on the machine for bubblewrap or in your image. Its folder is shown to the sandbox.",
    ),
  browserMemoryBytes: count(GIB, "The memory of a browser session's sandbox."),
  browserProcesses: count(1024, 'Its processes and threads.'),
};

const limits = {
  maxSchedules: count(5000, 'Reminders, tasks, subscriptions and crons per tenant.'),
  maxMemories: count(1_000_000, 'Memory entries per tenant, and likewise graph entities and relations.'),
  maxBrowserSessions: count(10_000, 'Stored browser sessions per tenant.'),
  maxPageBytes: count(3 * MIB, 'How much of a web page or feed is downloaded.'),
  maxBodyBytes: count(MIB, 'A JSON request body.'),
  maxJsonDepth: count(64, 'Nesting in a JSON request body.'),
  maxTurnCalls: count(64, 'Calls in one turn.'),
  maxOutputChars: count(8000, "A call's `output`; the whole text is kept as an artifact."),
  maxPageChars: count(12_000, 'The same for `fetch_url`, `scrape` and `browser`.'),
  maxDataBytes: count(MIB, "A call's `data`."),
  maxFileBytes: count(50 * MIB, 'One file or artifact.'),
  maxBundleBytes: count(50 * MIB, 'A skill bundle, packed.'),
  maxUnpackedBytes: count(200 * MIB, 'A skill bundle, unpacked.'),
  maxSkillBytes: count(
    20 * GIB,
    "All of a tenant's stored skill versions together. Each file counts 4 KiB more than its size.",
  ),
  maxTools: count(25_000, "Tools and MCP prompts in a tenant's installed skills, enabled or not."),
  maxToolBytes: count(
    128 * MIB,
    "Those tools' descriptions and schemas together, which every process keeps in memory. Each JSON value counts as 64 bytes on top of its text.",
  ),
  maxArtifactBytes: count(100 * GIB, "All of a tenant's artifacts together, until their calls expire."),
  maxBundleFiles: count(5000, 'Files in a skill bundle.'),
  defaultTimeoutMs: count(30_000, 'A call whose tool names no timeout.'),
  commandTimeoutMs: count(60_000, 'A `shell` or `python_exec` call that names no timeout.'),
  maxTimeoutMs: count(3_600_000, 'The longest timeout a caller may ask for, unless the tool allows more.'),
  maxUnfinishedCalls: count(
    10_000,
    'Unfinished calls per tenant. Each process counts them once a second, so several together can pass it a little.',
  ),
  maxInstances: count(64, 'Kernels, browsers and MCP servers that live at once, per tenant.'),
  maxRefusals: count(50_000, 'Refused calls that are kept per tenant. The oldest go first.'),
  maxRegistrations: count(
    60,
    'OAuth clients that one address may register in an hour. All together may register 20 times that.',
  ),
  maxListeners: count(5000, 'Open waits and streams per tenant, on each gateway.'),
  maxWorkspaceBytes: count(GIB, 'One workspace.'),
  maxDiskBytes: count(10 * GIB, "All of a tenant's workspaces together."),
};

/** The settings under the headings that the reference gives them. */
export const SETTING_GROUPS = {
  Server: server,
  Clients: client,
  Workers: worker,
  Sandbox: sandbox,
  Kubernetes: kubernetes,
  Skills: skills,
  'Built-in tools': builtins,
  Limits: limits,
};

/** Every setting. `maxBodyBytes` is read from `SKILLYARD_MAX_BODY_BYTES`, and so on. */
export const settingsSchema = z.object({
  ...server,
  ...client,
  ...worker,
  ...sandbox,
  ...kubernetes,
  ...skills,
  ...builtins,
  ...limits,
});
