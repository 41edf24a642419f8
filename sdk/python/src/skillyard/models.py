# Generated from the routes by `npm run docs`. Change that, not this file.
# ruff: noqa: E501, I001, UP028

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


Label: TypeAlias = str


class AcceptChanges(TypedDict):
    digest: Label


Id: TypeAlias = str


Tier: TypeAlias = Literal["SAFE", "MONITORED", "CONTROLLED", "RESTRICTED", "PRIVILEGED"]


CallStatus: TypeAlias = Literal["awaiting_approval", "queued", "running", "succeeded", "failed", "timed_out", "cancelled", "rejected", "interrupted"]


class CallError(TypedDict):
    code: str
    message: str


class Artifact(TypedDict):
    id: Id
    name: str
    contentType: str
    size: int
    url: str
    """Its path on the gateway."""
    redacted: NotRequired[bool]
    """True if its content was masked. No tool then takes it as a file."""


class HttpResponse(TypedDict):
    status: int
    headers: dict[str, str]
    """By lower-case name, without cookies or credentials."""
    declared: NotRequired[list[str]]
    """The headers that the API's document describes."""


JsonObject: TypeAlias = dict[str, Any]


class RehearsalCreatedItem(TypedDict):
    path: str
    diff: NotRequired[str]


class RehearsalModifiedItem(TypedDict):
    path: str
    diff: NotRequired[str]


class RehearsalDeletedItem(TypedDict):
    path: str
    diff: NotRequired[str]


Time: TypeAlias = str


class Rehearsal(TypedDict):
    created: list[RehearsalCreatedItem]
    modified: list[RehearsalModifiedItem]
    deleted: list[RehearsalDeletedItem]
    hosts: list[str]
    """Hosts it tried to reach; each was refused."""
    exitCode: int | None
    incomplete: str | None
    """Why this may not be the whole story."""
    at: Time


class Risk(TypedDict):
    level: Literal["low", "medium", "high"]
    reasons: list[str]
    rehearsal: NotRequired[Rehearsal]
    prediction: NotRequired[str]
    """The model's guess at its consequences. It never changes the level."""


ApprovalRule = TypedDict("ApprovalRule", {
    "from": list[Label],
    "count": NotRequired[int],
})


class Decision(TypedDict):
    effect: Literal["allow", "ask", "deny"]
    reason: str
    rule: int | None
    """Index of the deciding rule; null when a default decided."""
    policyVersion: int
    approval: NotRequired[ApprovalRule]
    """Who must approve the call."""
    shellApproval: NotRequired[ApprovalRule]
    """For a skill's command: a rule for `shell` that its approvers must meet too."""
    hosts: NotRequired[list[str]]
    """The only hosts the call may reach."""
    tcp: NotRequired[list[str]]
    """The addresses that its sandbox may open with a socket."""
    secrets: NotRequired[list[str]]
    """The secrets whose placeholders its command gets."""


class ApprovalDecision(TypedDict):
    by: str
    """`key:ID`."""
    name: str | None
    """The person's email, or the key's name."""
    approved: bool
    reason: str | None
    at: Time


CallApprovalNeeded = TypedDict("CallApprovalNeeded", {
    "count": int,
    "from": list[str],
})


class CallApproval(TypedDict):
    url: str
    expiresAt: Time
    rehearsing: bool
    """Its rehearsal or prediction has yet to arrive in `risk`."""
    decidedBy: str | None
    decidedByName: str | None
    """The name of the key that decided."""
    decidedAt: Time | None
    reason: str | None
    decisions: list[ApprovalDecision]
    needed: CallApprovalNeeded | None
    """While it waits for named approvers: how many more, and who is left."""
    cannotApprove: str | None
    """While it waits for them: why the reader may not approve it."""


class Call(TypedDict):
    id: Id
    tool: str
    tier: Tier
    status: CallStatus
    output: str
    """Text for the model."""
    data: Any
    """The structured result."""
    note: NotRequired[str]
    """Text to show with the output, such as the fields that stood beside a skill's `data`."""
    error: CallError | None
    truncated: bool
    incomplete: NotRequired[bool]
    """True if the tool itself cut or altered its output, so that no `output.txt` holds the whole."""
    artifacts: list[Artifact]
    hosts: list[str]
    """The hosts it contacted."""
    response: NotRequired[HttpResponse]
    """For an HTTP tool that got a reply."""
    content: NotRequired[list[JsonObject]]
    """An MCP tool's content blocks, unless that is one plain text. In place of its bytes, a block has `artifactId`."""
    restarted: NotRequired[bool]
    """True if its kernel, browser or MCP server was started again, without the earlier state."""
    args: JsonObject
    risk: Risk | None
    decision: Decision
    approval: CallApproval | None
    cancelledBy: str | None
    """Who cancelled it, or the call that made it: `key:ID` or `operator`."""
    cancelledByName: str | None
    """The name of that key."""
    keyId: Id
    keyName: str | None
    user: str | None
    session: str | None
    parentId: Id | None
    skillDigest: str | None
    """The skill version it is pinned to."""
    dryRun: bool
    redacted: bool
    """True once the policy's `redact` has masked some of what the call stored."""
    attempt: int
    createdAt: Time
    startedAt: Time | None
    finishedAt: Time | None


class Refusal(TypedDict):
    id: Id
    tool: str
    keyId: Id
    keyName: str | None
    user: str | None
    session: str | None
    parentId: Id | None
    dryRun: bool
    createdAt: Time
    status: Literal["refused"]
    tier: Tier | None
    """Null if the tool was not found."""
    args: JsonObject | None
    """Null if they were over 8 KiB, or the tool's schema had not accepted them."""
    error: CallError


ActivityItem: TypeAlias = Call | Refusal


class ActivityPage(TypedDict):
    items: list[ActivityItem]
    nextCursor: str | None


class Agent(TypedDict):
    id: Id
    name: str
    description: str
    instructions: str
    status: Literal["active", "paused", "archived"]
    user: str | None
    keyId: Id
    """Its own key, derived from its creator’s. Its calls are listed under it."""
    maxTier: Tier
    tools: list[str] | None
    createdAt: Time
    endedAt: Time | None
    """When its key was revoked or expired. It then does nothing more, whatever its `status`."""


class AgentPage(TypedDict):
    items: list[Agent]
    nextCursor: str | None


class AgentPatch(TypedDict):
    status: Literal["active", "paused", "archived"]


Warnings: TypeAlias = list[str]


class AgentWithWarnings(TypedDict):
    id: Id
    name: str
    description: str
    instructions: str
    status: Literal["active", "paused", "archived"]
    user: str | None
    keyId: Id
    """Its own key, derived from its creator’s. Its calls are listed under it."""
    maxTier: Tier
    tools: list[str] | None
    createdAt: Time
    endedAt: Time | None
    """When its key was revoked or expired. It then does nothing more, whatever its `status`."""
    warnings: Warnings


class AppliedItem(TypedDict):
    kind: Literal["key", "secret", "skill", "webhook", "model", "sso"]
    name: Label
    user: NotRequired[Label]
    """Of one user's secret."""
    id: NotRequired[Id]
    """Of a key or webhook, once it is complete."""
    createdBy: str
    createdAt: Time


class AppliedItemPage(TypedDict):
    items: list[AppliedItem]
    nextCursor: str | None


class AuditEntry(TypedDict):
    tenantId: Id
    seq: int
    """Counts from 1. Only a forged entry has a lower number."""
    at: Time
    actor: str
    action: str
    callId: NotRequired[Id]
    details: JsonObject
    hash: str


class AuditEntryPage(TypedDict):
    items: list[AuditEntry]
    nextCursor: str | None
    warnings: NotRequired[Warnings]


class AuditLineEntry(TypedDict):
    tenantId: Id
    seq: int
    """Counts from 1. Only a forged entry has a lower number."""
    at: Time
    actor: str
    action: str
    callId: NotRequired[Id]
    details: JsonObject
    hash: str
    type: Literal["entry"]


class AuditLineCheckpoint(TypedDict):
    tenantId: Id
    seq: int
    hash: str
    at: Time
    publicKey: str
    """Ed25519, as 64 hex digits."""
    signature: str
    type: Literal["checkpoint"]
    last: NotRequired[Literal[True]]
    exportedAt: NotRequired[Time]
    exportSignature: NotRequired[str]


AuditLine: TypeAlias = AuditLineEntry | AuditLineCheckpoint


class Checkpoint(TypedDict):
    tenantId: Id
    seq: int
    hash: str
    at: Time
    publicKey: str
    """Ed25519, as 64 hex digits."""
    signature: str


class AuditVerdictTrue(TypedDict):
    intact: Literal[True]
    entries: int
    checkpoint: Checkpoint
    exportedAt: Time
    """It holds every entry committed before this."""


class AuditVerdictFalse(TypedDict):
    intact: Literal[False]
    firstBadSeq: int
    error: str


AuditVerdict: TypeAlias = AuditVerdictTrue | AuditVerdictFalse


class CallEventStatus(TypedDict):
    event: Literal["status"]
    data: Call


class OutputChunkProgress(TypedDict):
    """The report of an MCP server that the text stands for."""
    progress: float
    total: NotRequired[float]
    message: NotRequired[str]


LogLevel: TypeAlias = Literal["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]


class OutputChunkLog(TypedDict):
    """A log message of an MCP server, if the MCP client asked for those."""
    level: LogLevel
    logger: NotRequired[str]
    data: Any


class OutputChunk(TypedDict):
    stream: Literal["stdout", "stderr"]
    text: str
    progress: NotRequired[OutputChunkProgress]
    """The report of an MCP server that the text stands for."""
    log: NotRequired[OutputChunkLog]
    """A log message of an MCP server, if the MCP client asked for those."""
    task: NotRequired[Literal[True]]
    """The MCP server runs the call as a task."""


class CallEventOutput(TypedDict):
    event: Literal["output"]
    data: OutputChunk


CallEvent: TypeAlias = CallEventStatus | CallEventOutput


class CallPage(TypedDict):
    items: list[Call]
    nextCursor: str | None


class CallRequest(TypedDict):
    tool: Label
    args: NotRequired[JsonObject]
    user: NotRequired[Label]
    """The agent's end user."""
    session: NotRequired[Label]
    """Groups the calls of one conversation."""
    waitMs: NotRequired[int]
    timeoutMs: NotRequired[int]
    dryRun: NotRequired[bool]


class CallSummary(TypedDict):
    calls: int
    """Calls that ended."""
    errors: int
    """Those that failed, timed out or were interrupted."""
    refused: int
    """Calls that were refused, which `calls` does not include."""
    p50Ms: float | None
    """From queueing to the end, to within 10%."""
    p95Ms: float | None


class ClientMetadata(TypedDict):
    client_id: str
    client_name: str
    redirect_uris: list[str]
    grant_types: list[str]
    response_types: list[str]
    token_endpoint_auth_method: str


Digest: TypeAlias = str


class ComparisonSecret(TypedDict):
    kind: Literal["secret"]
    name: Label
    user: NotRequired[Label]
    digest: Digest
    """The SHA-256 of the value as JSON, with its keys sorted."""


class ComparisonSkill(TypedDict):
    kind: Literal["skill"]
    name: Label
    digest: Digest
    """The SHA-256 of the value as JSON, with its keys sorted."""


class Comparison2(TypedDict):
    kind: Literal["webhook-secret", "webhook-headers"]
    id: Id
    digest: Digest
    """The SHA-256 of the value as JSON, with its keys sorted."""


class ComparisonSsoSecret(TypedDict):
    kind: Literal["sso-secret"]
    digest: Digest
    """The SHA-256 of the value as JSON, with its keys sorted."""


Comparison: TypeAlias = ComparisonSecret | ComparisonSkill | Comparison2 | ComparisonSsoSecret


class ComparisonResult(TypedDict):
    matches: bool


class Connector(TypedDict):
    name: str
    format: str
    description: str
    digest: str
    tools: list[str]


class ConnectorPage(TypedDict):
    items: list[Connector]
    nextCursor: str | None


class Consent(TypedDict):
    maxTier: NotRequired[Tier]
    """CONTROLLED for an agent, unless given."""
    tools: NotRequired[list[Label]]
    """Globs of the tools it may call."""
    request: str
    """From the consent page's address."""
    allow: bool


class ConsentRequest(TypedDict):
    clientId: str
    clientName: str | None
    """The client's own word."""
    redirectUri: str
    """Where the browser takes the grant."""
    grantDays: int


class ConsentResult(TypedDict):
    url: str
    """Where the browser goes next."""
    warnings: Warnings


ScheduleKind: TypeAlias = Literal["reminder", "task", "feed", "price", "cron"]


ScheduleStatus: TypeAlias = Literal["active", "paused", "done", "stopped"]


class CreatedSchedule(TypedDict):
    id: Id
    kind: ScheduleKind
    name: str
    status: ScheduleStatus
    when: str
    """Its timing, in words."""
    timeZone: str
    details: JsonObject
    """A reminder's `text`, a task's `tool` and `args`, or what a subscription watches."""
    keyId: Id
    """The key whose rights it has."""
    user: str | None
    skill: str | None
    """The skill whose manifest declares it."""
    nextAt: Time | None
    lastFiredAt: Time | None
    lastCallId: Id | None
    heldCallId: Id | None
    """A call that waits for approval, and that the schedule waits for."""
    lastError: str | None
    createdAt: Time
    warnings: NotRequired[Warnings]


class TenantLimits(TypedDict):
    unfinishedCalls: NotRequired[int]
    warmSandboxes: NotRequired[int]
    workspaceBytes: NotRequired[int]
    diskBytes: NotRequired[int]
    instances: NotRequired[int]
    maxTimeoutMs: NotRequired[int]


HostPattern: TypeAlias = str


class CreatedTenantPrivateHostsItem(TypedDict):
    host: HostPattern
    tools: list[Label]


class TierOverridesValue(TypedDict):
    audited: NotRequired[bool]
    riskCheck: NotRequired[bool]
    perHour: NotRequired[int | None]


TierOverrides: TypeAlias = dict[str, TierOverridesValue]


Issuer: TypeAlias = Label


class CreatedTenantJwtBindingsItem(TypedDict):
    issuer: Issuer
    audience: Label


class CreatedTenant(TypedDict):
    id: Id
    slug: str
    createdAt: Time
    limits: TenantLimits
    privateHosts: list[CreatedTenantPrivateHostsItem]
    """Non-public hosts that the named tools (globs) of this tenant may reach."""
    tiers: TierOverrides
    """Replaces tier defaults for this tenant, and may loosen them."""
    toolTiers: dict[str, Tier]
    """Tool name to tier; may lower it."""
    jwtBindings: list[CreatedTenantJwtBindingsItem]
    """JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`."""
    adminKey: str


class CreatedWebhook(TypedDict):
    id: Id
    url: str
    types: list[str]
    format: Literal["standard", "slack"]
    headerNames: list[str]
    createdAt: Time
    pending: int
    """Deliveries still being tried, and audit entries still to come."""
    fromSeq: int | None
    """The entry that its feed was last told to start at, if any."""
    nextSeq: int | None
    """The first audit entry that it has not accepted. Null unless it takes `audit.entry`."""
    failed: int
    """Deliveries that were given up."""
    lastError: str | None
    lastDeliveredAt: Time | None
    """When it last accepted an event or a test."""
    disabledAt: Time | None
    """When it answered 410 Gone. Nothing more is sent to it."""
    warnings: Warnings
    secret: str
    """Verifies the Standard Webhooks signature. Shown once."""


class DeclaredSecret(TypedDict):
    name: str
    hosts: list[str]
    optional: NotRequired[bool]
    hasDefault: NotRequired[bool]


DialectName: TypeAlias = Literal["openai", "openai-responses", "anthropic", "gemini", "wasp"]


class DraftToolsItem(TypedDict):
    id: str
    description: str
    tier: Tier
    inputSchema: JsonObject


class Draft(TypedDict):
    id: Id
    name: str
    origin: str
    """What made it: `learned`, `generated`, `proposed` or `kept`."""
    status: Literal["pending", "approved", "rejected"]
    description: str
    format: str
    version: str
    tools: list[DraftToolsItem]
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code would open with a socket."""
    evidence: JsonObject
    """Why it is proposed, and how it was checked."""
    baseDigest: str | None
    """The version that it changes."""
    lastError: str | None
    """Why its last approval failed."""
    createdBy: str
    createdAt: Time


class DraftChoice(TypedDict):
    skill_id: NotRequired[Any]
    """The draft's name, or its id."""


class DraftDecision(TypedDict):
    ok: Literal[True]
    skill_id: str
    registered: NotRequired[Literal[True]]
    rejected: NotRequired[Literal[True]]
    warnings: NotRequired[list[str]]
    """The install's warnings, if any, such as steps that will fail as things are."""


class DraftDetailToolsItem(TypedDict):
    id: str
    description: str
    tier: Tier
    inputSchema: JsonObject


class DraftDetailStepsItem(TypedDict):
    tool: str
    tier: Tier | None
    """Null if the tool is gone."""


class DraftDetail(TypedDict):
    id: Id
    name: str
    origin: str
    """What made it: `learned`, `generated`, `proposed` or `kept`."""
    status: Literal["pending", "approved", "rejected"]
    description: str
    format: str
    version: str
    tools: list[DraftDetailToolsItem]
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code would open with a socket."""
    evidence: JsonObject
    """Why it is proposed, and how it was checked."""
    baseDigest: str | None
    """The version that it changes."""
    lastError: str | None
    """Why its last approval failed."""
    createdBy: str
    createdAt: Time
    files: dict[str, str]
    steps: list[DraftDetailStepsItem]
    """The tools that a pending sequence calls, in order."""
    warnings: list[str]
    """The steps that would fail as things are."""


class DraftPage(TypedDict):
    items: list[Draft]
    nextCursor: str | None


class Event(TypedDict):
    id: str
    """Also a cursor: pass it back to read on from here."""
    type: str
    at: Time
    user: str | None
    data: JsonObject


class EventPage(TypedDict):
    items: list[Event]
    nextCursor: str | None
    warnings: NotRequired[Warnings]


class FeralKeyListNeedsKeyItem(TypedDict):
    skill_id: str
    name: str
    auth_type: str
    has_key: bool


class FeralKeyList(TypedDict):
    ok: Literal[True]
    needs_key: list[FeralKeyListNeedsKeyItem]
    configured: list[str]


class FeralKeyState(TypedDict):
    ok: Literal[True]
    skill_id: str
    has_key: bool


class FeralManifest(TypedDict):
    skill_id: str
    draft_id: str


class FeralReloadBrokenItem(TypedDict):
    path: str
    error: str


class FeralReload(TypedDict):
    ok: Literal[True]
    skill_id: NotRequired[str]
    broken: NotRequired[list[FeralReloadBrokenItem]]


class FeralSkillEndpointsItem(TypedDict):
    id: str
    method: str
    description: str
    read_only: bool


class FeralSkill(TypedDict):
    skill_id: str
    name: str
    description: str
    version: str
    categories: list[str]
    trigger_phrases: list[str]
    endpoint_count: int
    endpoints: list[FeralSkillEndpointsItem]


FeralSkillList: TypeAlias = list[FeralSkill]


class FileInfo(TypedDict):
    path: str
    """Where tools find it."""
    size: int
    sha256: str


class TestReport(TypedDict):
    passed: bool
    output: str


class GeneratedDraftManifestEvidence(TypedDict):
    tests: TestReport


class GeneratedDraftManifest(TypedDict):
    skill_id: str
    draft_id: str
    evidence: GeneratedDraftManifestEvidence


class GeneratedDraft(TypedDict):
    ok: Literal[True]
    manifest: GeneratedDraftManifest
    needs_approval: Literal[True]


class GenerationRequest(TypedDict):
    capability: NotRequired[str | None]
    """What the skill should do."""
    service: NotRequired[str | None]
    """The service that it should use."""


Headers: TypeAlias = dict[str, str]


class Health(TypedDict):
    status: Literal["ok"]


class IdentityTenant(TypedDict):
    id: Id
    slug: str


Role: TypeAlias = Literal["agent", "reviewer", "admin"]


class Person(TypedDict):
    id: Id
    """Also their `keyId`."""
    issuer: str
    subject: str
    email: str | None
    emailVerified: bool
    groups: list[str]
    roles: list[Role]
    """What their groups give them. With none, they have no entry."""
    user: str
    """The end user that they are fixed to as an agent."""
    disabled: bool
    lastSeenAt: Time
    """When the provider issued their latest sign-in or token."""
    createdAt: Time


class Identity(TypedDict):
    tenant: IdentityTenant
    keyId: Id
    name: str
    role: Literal["agent", "reviewer", "admin", "operator"]
    roles: list[Literal["agent", "reviewer", "admin", "operator"]]
    """A person may hold several."""
    maxTier: Tier
    user: str | None
    person: Person | None


class ImportPlanItemsItem(TypedDict):
    name: str
    notes: list[str]
    """How it runs, where each credential goes, and whether its code sees it."""
    error: NotRequired[str]
    """Why it cannot be imported."""


class ImportPlanSkippedItem(TypedDict):
    name: str
    reason: str


class ImportPlan(TypedDict):
    items: list[ImportPlanItemsItem]
    skipped: list[ImportPlanSkippedItem]
    missingVariables: list[str]
    """The placeholders that have neither a value nor a default."""
    variables: list[str]
    """All of its placeholders."""


class ImportRequest(TypedDict):
    config: str | JsonObject
    """An MCP client's file: its text, or its JSON."""
    variables: NotRequired[dict[str, str]]
    """The values for its placeholders, such as `${env:NAME}` and `${input:NAME}`, by name."""
    only: NotRequired[list[Label]]
    """The names of the servers to take."""


class ImportResultItemsItem(TypedDict):
    name: str
    status: Literal["installed", "failed"]
    error: NotRequired[str]
    changed: NotRequired[bool]
    """False if it was already installed like this."""
    tools: NotRequired[int]
    enabled: NotRequired[bool]
    """False if an admin has disabled it. An import does not enable it."""
    warnings: NotRequired[list[str]]
    packages: NotRequired[dict[str, str]]
    """The version that each package is pinned to."""
    notes: list[str]
    """How it runs, where each credential goes, and whether its code sees it."""


class ImportResultSkippedItem(TypedDict):
    name: str
    reason: str


class ImportResult(TypedDict):
    items: list[ImportResultItemsItem]
    skipped: list[ImportResultSkippedItem]


class InstallResultToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str
    unavailable: NotRequired[str]
    """Why it cannot be called."""


class InstallResultUnlistedToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str


class InstallResultReplaced(TypedDict):
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str


class InstallResult(TypedDict):
    name: str
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str
    description: str
    tools: list[InstallResultToolsItem]
    unlistedTools: NotRequired[list[InstallResultUnlistedToolsItem]]
    """An MCP server's prompts and its requests for resources, by the names that keys and rules use."""
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code may open with a socket."""
    warnings: list[str]
    replaced: InstallResultReplaced | None
    """The version that had this name until now."""
    enabled: bool
    """False if the skill is disabled, which an install undoes only if asked."""


class InstallationError(TypedDict):
    code: str
    message: str


class Installation(TypedDict):
    id: Id
    status: Literal["installing", "installed", "failed"]
    skill: NotRequired[InstallResult]
    error: NotRequired[InstallationError]


class InstalledSkillToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str
    unavailable: NotRequired[str]
    """Why it cannot be called."""


class InstalledSkillUnlistedToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str


class InstalledSkill(TypedDict):
    name: str
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str
    description: str
    tools: list[InstalledSkillToolsItem]
    unlistedTools: NotRequired[list[InstalledSkillUnlistedToolsItem]]
    """An MCP server's prompts and its requests for resources, by the names that keys and rules use."""
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code may open with a socket."""
    warnings: list[str]


InstanceKind: TypeAlias = Literal["kernel", "browser", "mcp"]


class Instance(TypedDict):
    id: Id
    kind: InstanceKind
    name: str
    """The kernel's or browser session's name, or the connector's."""
    user: str | None
    busy: bool
    """A call is running in it."""
    keyId: Id
    """The key that made its last call."""
    workerId: Id
    startedAt: Time
    lastUsedAt: Time
    """When its last call started."""


class InstancePage(TypedDict):
    items: list[Instance]
    nextCursor: str | None


class IssuedKey(TypedDict):
    id: Id
    name: str
    prefix: str | None
    """How the key starts, if that was recorded."""
    role: Role
    maxTier: Tier
    tools: list[str] | None
    user: str | None
    createdBy: str | None
    """`key:ID` of the key or person that made it, if that was recorded."""
    parentId: Id | None
    """The key or person that it ends with, if it is derived from one."""
    clientId: str | None
    """The OAuth client, if this is a grant."""
    createdAt: Time
    expiresAt: Time | None
    revokedAt: Time | None
    key: str
    """Shown once; only a hash is kept."""


class IssuedKeyWithWarnings(TypedDict):
    id: Id
    name: str
    prefix: str | None
    """How the key starts, if that was recorded."""
    role: Role
    maxTier: Tier
    tools: list[str] | None
    user: str | None
    createdBy: str | None
    """`key:ID` of the key or person that made it, if that was recorded."""
    parentId: Id | None
    """The key or person that it ends with, if it is derived from one."""
    clientId: str | None
    """The OAuth client, if this is a grant."""
    createdAt: Time
    expiresAt: Time | None
    revokedAt: Time | None
    key: str
    """Shown once; only a hash is kept."""
    warnings: Warnings


class KeepProgram(TypedDict):
    callId: Id
    """A call of `run_code` that succeeded."""
    name: str
    description: str
    """What it does, for the models that will call it."""
    inputSchema: NotRequired[JsonObject]
    """The schema of its `args`. Default: those of the call, each required and of the same type."""


class Key(TypedDict):
    id: Id
    name: str
    prefix: str | None
    """How the key starts, if that was recorded."""
    role: Role
    maxTier: Tier
    tools: list[str] | None
    user: str | None
    createdBy: str | None
    """`key:ID` of the key or person that made it, if that was recorded."""
    parentId: Id | None
    """The key or person that it ends with, if it is derived from one."""
    clientId: str | None
    """The OAuth client, if this is a grant."""
    createdAt: Time
    expiresAt: Time | None
    revokedAt: Time | None


class KeyCheck(TypedDict):
    role: Role
    tools: NotRequired[list[Label]]
    """Globs of the tools it may call."""
    maxTier: Tier


class KeyDependents(TypedDict):
    """What a key made, itself or through its agents, and what therefore ends with it."""
    agents: int
    schedules: int


class KeyName(TypedDict):
    id: Id
    name: str


class KeyNamePage(TypedDict):
    items: list[KeyName]
    nextCursor: str | None


class KeyPage(TypedDict):
    items: list[Key]
    nextCursor: str | None


class KeyPatch(TypedDict):
    maxTier: NotRequired[Tier]
    tools: NotRequired[list[Label] | None]
    """Null for every tool."""
    expiresAt: NotRequired[Time | None]
    """Null for no expiry."""


class KeyWithWarnings(TypedDict):
    id: Id
    name: str
    prefix: str | None
    """How the key starts, if that was recorded."""
    role: Role
    maxTier: Tier
    tools: list[str] | None
    user: str | None
    createdBy: str | None
    """`key:ID` of the key or person that made it, if that was recorded."""
    parentId: Id | None
    """The key or person that it ends with, if it is derived from one."""
    clientId: str | None
    """The OAuth client, if this is a grant."""
    createdAt: Time
    expiresAt: Time | None
    revokedAt: Time | None
    warnings: Warnings


Lane: TypeAlias = Literal["in-process", "sandbox"]


class LimitUse(TypedDict):
    kind: Literal["tool", "skill", "unfinished"]
    """Those of tools and skills are hourly."""
    name: str
    used: int
    limit: int


class LimitUsePage(TypedDict):
    items: list[LimitUse]
    nextCursor: str | None


class LinkToken(TypedDict):
    token: Label
    """From a sign-in link."""


class Login(TypedDict):
    token: str
    """A bearer token."""
    expiresAt: Time


class LoginCode(TypedDict):
    code: Label
    """What the browser brought to the program's port."""
    verifier: Label


class MarketItem(TypedDict):
    id: Label
    kind: str
    name: Label
    version: Label
    description: str
    publisher: Label
    downloads: float
    verified: bool
    """The registry's badge. It says nothing of the signature."""
    created_at: str
    status: str
    """`submitted`, `approved`, `rejected` or `quarantined`."""
    visibility: str


class MarketCatalog(TypedDict):
    items: list[MarketItem]
    total: float


class MarketChoice(TypedDict):
    kind: NotRequired[str]
    """Only `skill`."""
    id: NotRequired[Label]
    """The item's name or id."""
    skill_id: NotRequired[Label]
    """Another name for `id`."""
    install_token: NotRequired[Any]
    """From the preview."""
    source_url: NotRequired[Any]
    """Always refused."""


class MarketInstallToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str
    unavailable: NotRequired[str]
    """Why it cannot be called."""


class MarketInstallUnlistedToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str


class MarketInstallReplaced(TypedDict):
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str


class MarketInstall(TypedDict):
    name: str
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str
    description: str
    tools: list[MarketInstallToolsItem]
    unlistedTools: NotRequired[list[MarketInstallUnlistedToolsItem]]
    """An MCP server's prompts and its requests for resources, by the names that keys and rules use."""
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code may open with a socket."""
    warnings: list[str]
    replaced: MarketInstallReplaced | None
    """The version that had this name until now."""
    enabled: bool
    """False if the skill is disabled, which an install undoes only if asked."""
    success: Literal[True]
    skill_id: str
    hosts: list[str]


class MarketPreviewPermissionDetailsItem(TypedDict):
    id: str
    label: str
    description: str
    known: bool


class PermissionChanges(TypedDict):
    """Against the installed skill: permission words, `host:NAME`, `tcp:ADDRESS`, `secret:NAME`, `secret:NAME@HOST`, and what is held less tightly, such as `tier:TOOL`."""
    from_version: str
    added: list[str]
    removed: list[str]


class MarketPreviewSignature(TypedDict):
    verified: bool
    sha256: str
    publisher: str
    publisher_key: str
    reason: str


class MarketPreview(TypedDict):
    success: Literal[True]
    kind: str
    id: Label
    name: Label
    version: Label
    description: str
    publisher: Label
    permissions: list[str]
    permission_details: list[MarketPreviewPermissionDetailsItem]
    hosts: list[str]
    """The only hosts that its calls can reach."""
    secrets: list[DeclaredSecret]
    """The only secrets that its calls can use."""
    permissions_source: Literal["bundle"]
    changes: PermissionChanges | None
    warnings: list[str]
    signature: MarketPreviewSignature
    install_token: str
    expires_in: float
    """Seconds."""


class MarketResults(TypedDict):
    results: list[MarketItem]


class MarketSkillPermissionDetailsItem(TypedDict):
    id: str
    label: str
    description: str
    known: bool


class MarketSkill(TypedDict):
    permissions: list[str]
    permission_details: list[MarketSkillPermissionDetailsItem]
    hosts: list[str]
    """The only hosts that its calls can reach."""
    secrets: list[DeclaredSecret]
    """The only secrets that its calls can use."""
    skill_id: str
    name: str
    version: str
    description: str
    publisher: str
    publisher_key: str
    sha256: str
    installed_at: str
    withdrawn: bool
    """The registry has taken this version back. It still runs."""


class MarketSkillList(TypedDict):
    skills: list[MarketSkill]


class MarketSuccess(TypedDict):
    success: Literal[True]


class MarketUpdate(TypedDict):
    success: Literal[True]
    skill_id: str
    version: str
    updated: bool
    """False if there is no newer version."""
    changes: PermissionChanges | None
    warnings: NotRequired[list[str]]
    """The install's warnings, if a version was installed."""


class MasterKeyRotation(TypedDict):
    moved: int
    """Keys that were under another master key."""


class McpMessage(TypedDict):
    """A JSON-RPC message, as the Model Context Protocol defines it."""
    jsonrpc: Literal["2.0"]


class McpEvent(TypedDict):
    event: Literal["message"]
    data: McpMessage


Provider: TypeAlias = Literal["openai", "openai-compatible", "openai-responses", "anthropic", "gemini"]


class Model(TypedDict):
    provider: Provider
    model: str
    baseUrl: str
    predict: bool
    options: NotRequired[JsonObject]
    updatedAt: Time
    """Changes with every save, also of the key alone."""


class ModelWithWarnings(TypedDict):
    provider: Provider
    model: str
    baseUrl: str
    predict: bool
    options: NotRequired[JsonObject]
    updatedAt: Time
    """Changes with every save, also of the key alone."""
    warnings: Warnings


class NewAgent(TypedDict):
    name: Label
    description: NotRequired[str]
    """What it is for."""
    instructions: NotRequired[str]
    """Its standing instructions."""
    maxTier: NotRequired[Tier]
    """CONTROLLED for an agent, unless given."""
    tools: NotRequired[list[Label]]
    """Globs of the tools it may call."""
    user: NotRequired[Label]
    """The end user that it belongs to."""


class NewAppliedItem(TypedDict):
    kind: Literal["key", "secret", "skill", "webhook", "model", "sso"]
    name: Label
    user: NotRequired[Label]
    """Of one user's secret."""
    id: NotRequired[Id]
    """Of a key or webhook, once it is complete."""


class NewFeralKey(TypedDict):
    key: str


class NewKey(TypedDict):
    name: Label
    role: Role
    maxTier: NotRequired[Tier]
    """CONTROLLED for an agent, unless given."""
    tools: NotRequired[list[Label]]
    """Globs of the tools it may call."""
    user: NotRequired[Label]
    """Fixes the key to one end user."""
    expiresAt: NotRequired[Time]


class NewModel(TypedDict):
    provider: Provider
    """`openai` and `openai-compatible` both mean any Chat Completions API, and `openai-responses` any Responses API."""
    model: Label
    baseUrl: NotRequired[str]
    """Default: the provider's own."""
    apiKey: NotRequired[str]
    """Kept in the vault. Leave it out to keep the stored one."""
    predict: NotRequired[bool]
    """Predict the consequences of RESTRICTED and PRIVILEGED calls."""
    options: NotRequired[JsonObject]
    """Fields merged into every request, under the provider's own names. `null` removes a field."""


class NewOAuthLink(TypedDict):
    user: NotRequired[Label]
    """Without a user, the connection serves the whole tenant."""


PublicKey: TypeAlias = str


class NewPublisherKey(TypedDict):
    pubkey_hex: PublicKey


class NewScheduleReminder(TypedDict):
    kind: Literal["reminder"]
    text: str
    at: NotRequired[str]
    """When it first fires: an ISO time, or a phrase such as \"friday at 9am\"."""
    repeat: NotRequired[str]
    """An interval (\"2h\"), a phrase (\"every weekday at 9am\") or a cron expression."""
    timeZone: NotRequired[str]
    """An IANA name. Default: the server's setting."""
    user: NotRequired[Label]
    """The end user that it is for."""


class NewScheduleTask(TypedDict):
    kind: Literal["task"]
    name: Label
    tool: NotRequired[Label]
    """The tool to call each time."""
    args: NotRequired[JsonObject]
    instruction: NotRequired[str]
    """Instead of `tool`: what an agent should do."""
    at: NotRequired[str]
    """When it first fires: an ISO time, or a phrase such as \"friday at 9am\"."""
    repeat: NotRequired[str]
    """An interval (\"2h\"), a phrase (\"every weekday at 9am\") or a cron expression."""
    timeZone: NotRequired[str]
    """An IANA name. Default: the server's setting."""
    user: NotRequired[Label]
    """The end user that it is for."""


NewSchedule: TypeAlias = NewScheduleReminder | NewScheduleTask


class NewSecret(TypedDict):
    value: str
    hosts: NotRequired[list[HostPattern]]
    """Default: those in the skills that declare it."""
    user: NotRequired[Label]
    """Makes it one user's own, which wins over the tenant's."""
    inBody: NotRequired[bool]
    """Allows it in request bodies."""
    expose: NotRequired[bool]
    """Hands code the real value instead of a placeholder."""


class NewSso(TypedDict):
    issuer: Issuer
    clientId: Label
    audience: NotRequired[Label]
    """Accepts JWTs of this audience as bearer tokens."""
    groupsClaim: NotRequired[Label]
    """A claim, or a path such as `realm_access.roles`. Default: `groups`."""
    scopes: NotRequired[list[str]]
    """Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it."""
    roles: dict[str, Role]
    """The role of each group, or of a verified email."""
    maxTier: NotRequired[Tier]
    """For people with the role `agent`. Default: CONTROLLED."""
    clientSecret: NotRequired[str | None]
    """If left out, it stays as long as the issuer and client do. Null removes it."""


class NewTenant(TypedDict):
    slug: str


class NewWebhook(TypedDict):
    url: str
    types: NotRequired[list[Label]]
    """The event types to send; empty for all but `audit.entry`."""
    format: NotRequired[Literal["standard", "slack"]]
    """`slack` sends readable messages, for an incoming webhook."""
    headers: NotRequired[Headers]
    """Sent with each request. The values are encrypted, and never shown."""
    secret: NotRequired[str]
    """The signing secret. Default: a new one."""
    fromSeq: NotRequired[int]
    """With `audit.entry`: the first entry to send. Default: the next that is made."""


class OAuthConnection(TypedDict):
    name: str
    user: str | None
    """Null for the whole tenant."""
    updatedAt: Time


class OAuthConnectionPage(TypedDict):
    items: list[OAuthConnection]
    nextCursor: str | None


class OAuthLink(TypedDict):
    url: str
    """Whoever opens it connects their account."""
    expiresAt: Time


class OAuthProvider(TypedDict):
    name: str
    """Also the secret that holds its client, as `ID:SECRET`."""
    skill: str
    grant: Literal["authorization_code", "client_credentials"]
    scopes: list[str]
    hasClient: bool
    """Whether that secret is set."""
    redirectUri: str
    """To register with the provider."""


class OAuthProviderPage(TypedDict):
    items: list[OAuthProvider]
    nextCursor: str | None


class PendingDrafts(TypedDict):
    pending: list[FeralManifest]


class PersonPage(TypedDict):
    items: list[Person]
    nextCursor: str | None


class PersonPatch(TypedDict):
    disabled: bool
    """Disabling ends their sessions, grants and sub-agents."""


TcpAddress: TypeAlias = str


SecretName: TypeAlias = str


class Rule(TypedDict):
    tool: Label
    """A glob of tool names."""
    when: NotRequired[str]
    """A CEL condition over `args`, `user`, `path`, `key`, `person` and `tool`."""
    effect: NotRequired[Literal["allow", "ask", "deny"]]
    """Without one, the tool's default applies."""
    approval: NotRequired[ApprovalRule]
    """With `ask`: who must approve."""
    reason: NotRequired[Label]
    """Shown to the agent and the reviewer."""
    tier: NotRequired[Tier]
    """Raises the tool to this tier."""
    perHour: NotRequired[int]
    """Calls of each matching tool in a rolling hour."""
    per: NotRequired[Literal["user", "key"]]
    """Gives each its own `perHour`. Default: the tenant shares it."""
    hosts: NotRequired[list[HostPattern]]
    """The only hosts it may reach; empty for none."""
    tcp: NotRequired[list[TcpAddress]]
    """The only `host:port` addresses that a sandboxed call may open with a socket."""
    secrets: NotRequired[list[SecretName]]
    """Secrets whose placeholders `shell` and `python_exec` get as environment variables."""


class Redact(TypedDict):
    paths: NotRequired[list[str]]
    """Fields, such as `args.password` or `data.items.*.ssn`. Without `args.` or `data.`, of both."""
    detect: NotRequired[list[Literal["email", "card", "phone", "ssn"]]]
    """Kinds of value, in any text."""
    patterns: NotRequired[list[str]]
    """RE2 expressions, in any text."""


class PolicyDraft(TypedDict):
    tiers: NotRequired[TierOverrides]
    """Tightens the tier defaults."""
    rules: list[Rule]
    """The first that matches decides."""
    redact: NotRequired[Redact]
    """What is masked in stored calls, within a minute of their end."""
    version: NotRequired[int]
    """0 until a policy is first set."""
    createdBy: NotRequired[str | None]
    createdAt: NotRequired[Time | None]
    warnings: NotRequired[Warnings]


class PolicyOutcome(TypedDict):
    effect: Literal["allow", "ask", "deny"]
    reason: str
    rule: int | None
    """Index of the deciding rule; null when a default decided."""
    approval: NotRequired[ApprovalRule]
    """Who must approve the call."""
    hosts: NotRequired[list[str]]
    """The only hosts the call may reach."""
    tcp: NotRequired[list[str]]
    """The addresses that its sandbox may open with a socket."""
    secrets: NotRequired[list[str]]
    """The secrets whose placeholders its command gets."""
    tier: Tier
    audited: bool
    perHour: int | None
    per: NotRequired[Literal["user", "key"]]
    """Gives each its own `perHour`. Default: the tenant shares it."""


class PolicyVersion(TypedDict):
    tiers: TierOverrides
    """Tightens the tier defaults."""
    rules: list[Rule]
    """The first that matches decides."""
    redact: NotRequired[Redact]
    """What is masked in stored calls, within a minute of their end."""
    version: int
    """0 until a policy is first set."""
    createdBy: str | None
    createdAt: Time | None


class PolicyVersionPage(TypedDict):
    items: list[PolicyVersion]
    nextCursor: str | None


class PolicyVersionWithWarnings(TypedDict):
    tiers: TierOverrides
    """Tightens the tier defaults."""
    rules: list[Rule]
    """The first that matches decides."""
    redact: NotRequired[Redact]
    """What is masked in stored calls, within a minute of their end."""
    version: int
    """0 until a policy is first set."""
    createdBy: str | None
    createdAt: Time | None
    warnings: Warnings


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    code: str
    """Stable; programs branch on it."""
    error: str
    """The cause, as a sentence."""


class PublicationForm(TypedDict):
    bundle: bytes
    """The skill, as a .tar.gz archive."""
    signature: str
    """The publisher's Ed25519 signature, in base64."""
    manifest_json: str
    """Catalogue metadata as JSON: `kind`, `name`, `version` and `description`."""


class Published(TypedDict):
    id: Label
    sha256: Digest
    download_url: str
    verified: bool
    """The registry's badge. It says nothing of the signature."""
    status: str
    """`submitted`, `approved`, `rejected` or `quarantined`."""
    visibility: str
    message: str
    warnings: NotRequired[list[str]]
    """About its files. An outside registry may give none."""


class PublisherKey(TypedDict):
    pubkey_hex: Digest


class QueueDepth(TypedDict):
    tier: Tier
    held: int
    queued: int
    running: int


class QueueDepthPage(TypedDict):
    items: list[QueueDepth]
    nextCursor: str | None


class RefusedCall(TypedDict):
    id: None
    tool: str
    status: Literal["refused"]
    error: CallError


class RegisteredKey(TypedDict):
    pubkey_hex: Digest | None


class ReplayWithWarningsChangesItem(TypedDict):
    callId: Id
    refused: bool
    """The id is that of a refusal, at `/v1/activity/ID`."""
    tool: str
    at: Time
    before: PolicyOutcome
    after: PolicyOutcome


class ReplayWithWarnings(TypedDict):
    checked: int
    """How many recent calls and refusals were replayed."""
    skipped: int
    """Refusals that could not be, because their arguments were not kept."""
    changes: list[ReplayWithWarningsChangesItem]
    warnings: Warnings


class Review(TypedDict):
    reason: NotRequired[str]
    """The agent receives it."""


class ReviewNotes(TypedDict):
    notes: NotRequired[str | None]


class Rollback(TypedDict):
    to: NotRequired[Label]
    """A digest, its first 8 digits or more, or a version. Default: the one before."""


RunApprovalNeeded = TypedDict("RunApprovalNeeded", {
    "count": int,
    "from": list[str],
})


class RunApproval(TypedDict):
    url: str
    expiresAt: Time
    rehearsing: bool
    """Its rehearsal or prediction has yet to arrive in `risk`."""
    decidedBy: str | None
    decidedByName: str | None
    """The name of the key that decided."""
    decidedAt: Time | None
    reason: str | None
    decisions: list[ApprovalDecision]
    needed: RunApprovalNeeded | None
    """While it waits for named approvers: how many more, and who is left."""
    cannotApprove: str | None
    """While it waits for them: why the reader may not approve it."""


class RunStepsItemCallsItem(TypedDict):
    id: Id | None
    tool: str
    args: Any
    status: str


class RunStepsItem(TypedDict):
    text: str
    """What the model said."""
    tokens: int
    calls: list[RunStepsItemCallsItem]


class Run(TypedDict):
    id: Id
    tool: str
    tier: Tier
    status: CallStatus
    output: str
    """Text for the model."""
    data: Any
    """The structured result."""
    note: NotRequired[str]
    """Text to show with the output, such as the fields that stood beside a skill's `data`."""
    error: CallError | None
    truncated: bool
    incomplete: NotRequired[bool]
    """True if the tool itself cut or altered its output, so that no `output.txt` holds the whole."""
    artifacts: list[Artifact]
    hosts: list[str]
    """The hosts it contacted."""
    response: NotRequired[HttpResponse]
    """For an HTTP tool that got a reply."""
    content: NotRequired[list[JsonObject]]
    """An MCP tool's content blocks, unless that is one plain text. In place of its bytes, a block has `artifactId`."""
    restarted: NotRequired[bool]
    """True if its kernel, browser or MCP server was started again, without the earlier state."""
    args: JsonObject
    risk: Risk | None
    decision: Decision
    approval: RunApproval | None
    cancelledBy: str | None
    """Who cancelled it, or the call that made it: `key:ID` or `operator`."""
    cancelledByName: str | None
    """The name of that key."""
    keyId: Id
    keyName: str | None
    user: str | None
    session: str | None
    parentId: Id | None
    skillDigest: str | None
    """The skill version it is pinned to."""
    dryRun: bool
    redacted: bool
    """True once the policy's `redact` has masked some of what the call stored."""
    attempt: int
    createdAt: Time
    startedAt: Time | None
    finishedAt: Time | None
    steps: list[RunStepsItem]


class RunRequest(TypedDict):
    prompt: str
    """What the agent should do."""
    instructions: NotRequired[str]
    """Added to its system prompt."""
    tools: NotRequired[list[str]]
    """Globs of the tools to offer it. Default: all of the key's."""
    maxSteps: NotRequired[int]
    """Turns of the model."""
    maxTokens: NotRequired[int]
    """Tokens in and out, over all turns."""
    maxSeconds: NotRequired[float]
    """Time in the model and in tools; waiting for approval is free."""
    user: NotRequired[Label]
    session: NotRequired[Label]
    waitMs: NotRequired[int]


class Schedule(TypedDict):
    id: Id
    kind: ScheduleKind
    name: str
    status: ScheduleStatus
    when: str
    """Its timing, in words."""
    timeZone: str
    details: JsonObject
    """A reminder's `text`, a task's `tool` and `args`, or what a subscription watches."""
    keyId: Id
    """The key whose rights it has."""
    user: str | None
    skill: str | None
    """The skill whose manifest declares it."""
    nextAt: Time | None
    lastFiredAt: Time | None
    lastCallId: Id | None
    heldCallId: Id | None
    """A call that waits for approval, and that the schedule waits for."""
    lastError: str | None
    createdAt: Time


class SchedulePage(TypedDict):
    items: list[Schedule]
    nextCursor: str | None


class Secret(TypedDict):
    name: str
    user: str | None
    hosts: list[str]
    inBody: bool
    expose: bool
    updatedAt: Time


class SecretCheck(TypedDict):
    name: SecretName
    hosts: NotRequired[list[HostPattern]]


class SecretPage(TypedDict):
    items: list[Secret]
    nextCursor: str | None


class SecretWithWarnings(TypedDict):
    name: str
    user: str | None
    hosts: list[str]
    inBody: bool
    expose: bool
    updatedAt: Time
    replaced: bool
    """It took the place of a stored value."""
    warnings: Warnings


class ServerLog(TypedDict):
    user: str | None
    text: str
    """The end of what the server printed, with secrets masked."""
    live: bool
    lastUsedAt: Time


class ServerLogPage(TypedDict):
    items: list[ServerLog]
    nextCursor: str | None


class SignInLink(TypedDict):
    url: str
    """Opens the console signed in, once."""
    expiresAt: Time


class SignInOptions(TypedDict):
    url: str | None
    """Starts a sign-in at the tenant's provider. Null if it has none."""
    needsTenant: bool
    """The install has several tenants, and at least one has a provider."""


class SignedItem(TypedDict):
    id: Label
    kind: str
    name: Label
    version: Label
    description: str
    publisher: Label
    downloads: float
    verified: bool
    """The registry's badge. It says nothing of the signature."""
    created_at: str
    status: str
    """`submitted`, `approved`, `rejected` or `quarantined`."""
    visibility: str
    manifest: JsonObject
    """Catalogue metadata. It is not signed."""
    publisher_pubkey: str
    sha256: Digest
    size_bytes: float
    signature_b64: str
    download_url: str


class SkillDetailToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str
    unavailable: NotRequired[str]
    """Why it cannot be called."""


class SkillDetailUnlistedToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str


class SkillDetailBrand(TypedDict):
    name: str
    icon: NotRequired[str]
    color: NotRequired[str]


class SkillDetailCronsItem(TypedDict):
    id: str
    schedule: str


class SkillDetailShadowsItem(TypedDict):
    kind: Literal["folder", "shared", "builtin"]
    name: str


class SkillDetailUnusableSecretsItem(TypedDict):
    name: str
    reason: str


class SkillDetail(TypedDict):
    name: str
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str
    description: str
    tools: list[SkillDetailToolsItem]
    unlistedTools: NotRequired[list[SkillDetailUnlistedToolsItem]]
    """An MCP server's prompts and its requests for resources, by the names that keys and rules use."""
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code may open with a socket."""
    warnings: list[str]
    brand: SkillDetailBrand | None
    categories: list[str]
    triggerPhrases: list[str]
    permissions: list[str]
    shared: bool
    """The operator's, offered to every tenant."""
    path: str | None
    """Where it was found, if it came from a watched folder."""
    enabled: bool
    repeatable: bool
    confined: bool
    """Limited to the hosts and secrets that its files name."""
    crons: list[SkillDetailCronsItem]
    """What it asks to run on a schedule."""
    schedules: bool
    """Whether its crons are on for this tenant. A shared skill's are off at first."""
    shadowed: bool
    """Hidden by the tenant's own skill of the same name."""
    shadows: list[SkillDetailShadowsItem]
    """What it hides: a path, a shared skill or a built-in tool."""
    missingSecrets: list[str]
    unusableSecrets: list[SkillDetailUnusableSecretsItem]
    """Secrets that are set, but for other hosts or only for some users."""
    error: str | None
    """Why its folder no longer loads. This version is the last good one."""
    updatedAt: Time
    inputSchemas: dict[str, JsonObject]
    """By tool name."""


class SkillFilesFilesValue(TypedDict):
    base64: str


class SkillFiles(TypedDict):
    files: dict[str, str | SkillFilesFilesValue]
    """By path: text, or `{base64}` for a binary file."""


class SkillListingToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str
    unavailable: NotRequired[str]
    """Why it cannot be called."""


class SkillListingUnlistedToolsItem(TypedDict):
    name: str
    tier: Tier
    description: str


class SkillListingBrand(TypedDict):
    name: str
    icon: NotRequired[str]
    color: NotRequired[str]


class SkillListingCronsItem(TypedDict):
    id: str
    schedule: str


class SkillListingShadowsItem(TypedDict):
    kind: Literal["folder", "shared", "builtin"]
    name: str


class SkillListingUnusableSecretsItem(TypedDict):
    name: str
    reason: str


class SkillListing(TypedDict):
    name: str
    version: str
    digest: str
    """Identifies this version by its content."""
    format: str
    description: str
    tools: list[SkillListingToolsItem]
    unlistedTools: NotRequired[list[SkillListingUnlistedToolsItem]]
    """An MCP server's prompts and its requests for resources, by the names that keys and rules use."""
    secrets: list[DeclaredSecret]
    tcp: NotRequired[list[str]]
    """The addresses that its code may open with a socket."""
    warnings: list[str]
    brand: SkillListingBrand | None
    categories: list[str]
    triggerPhrases: list[str]
    permissions: list[str]
    shared: bool
    """The operator's, offered to every tenant."""
    path: str | None
    """Where it was found, if it came from a watched folder."""
    enabled: bool
    repeatable: bool
    confined: bool
    """Limited to the hosts and secrets that its files name."""
    crons: list[SkillListingCronsItem]
    """What it asks to run on a schedule."""
    schedules: bool
    """Whether its crons are on for this tenant. A shared skill's are off at first."""
    shadowed: bool
    """Hidden by the tenant's own skill of the same name."""
    shadows: list[SkillListingShadowsItem]
    """What it hides: a path, a shared skill or a built-in tool."""
    missingSecrets: list[str]
    unusableSecrets: list[SkillListingUnusableSecretsItem]
    """Secrets that are set, but for other hosts or only for some users."""
    error: str | None
    """Why its folder no longer loads. This version is the last good one."""
    updatedAt: Time


class SkillListBrokenItem(TypedDict):
    path: str
    error: str


class SkillList(TypedDict):
    items: list[SkillListing]
    nextCursor: str | None
    folders: list[str]
    """The watched folders that exist; the first wins."""
    broken: list[SkillListBrokenItem]
    """What failed to load from them."""


class SkillPatch(TypedDict):
    enabled: NotRequired[bool]
    repeatable: NotRequired[bool]
    """Lets its calls start again after a lost worker."""
    schedules: NotRequired[bool]
    """For a shared skill: runs its crons for this tenant, with the rights of the key that turns them on."""


class SkillVersion(TypedDict):
    digest: str
    version: str
    current: bool
    createdBy: str
    createdAt: Time


class SkillVersionPage(TypedDict):
    items: list[SkillVersion]
    nextCursor: str | None


class SourcedCatalog(TypedDict):
    items: list[MarketItem]
    total: float
    kind: str
    source: str
    tried: list[str]


class Sso(TypedDict):
    issuer: Issuer
    clientId: Label
    audience: NotRequired[Label]
    """Accepts JWTs of this audience as bearer tokens."""
    groupsClaim: NotRequired[Label]
    """A claim, or a path such as `realm_access.roles`. Default: `groups`."""
    scopes: NotRequired[list[str]]
    """Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it."""
    roles: dict[str, Role]
    """The role of each group, or of a verified email."""
    maxTier: NotRequired[Tier]
    """For people with the role `agent`. Default: CONTROLLED."""
    hasClientSecret: bool
    redirectUri: str
    """To register with the provider."""
    updatedAt: Time


class SsoWithWarnings(TypedDict):
    issuer: Issuer
    clientId: Label
    audience: NotRequired[Label]
    """Accepts JWTs of this audience as bearer tokens."""
    groupsClaim: NotRequired[Label]
    """A claim, or a path such as `realm_access.roles`. Default: `groups`."""
    scopes: NotRequired[list[str]]
    """Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it."""
    roles: dict[str, Role]
    """The role of each group, or of a verified email."""
    maxTier: NotRequired[Tier]
    """For people with the role `agent`. Default: CONTROLLED."""
    hasClientSecret: bool
    redirectUri: str
    """To register with the provider."""
    updatedAt: Time
    warnings: Warnings


class StatsSeriesItem(TypedDict):
    calls: int
    """Calls that ended."""
    errors: int
    """Those that failed, timed out or were interrupted."""
    refused: int
    """Calls that were refused, which `calls` does not include."""
    p50Ms: float | None
    """From queueing to the end, to within 10%."""
    p95Ms: float | None
    at: Time
    byTier: dict[str, int]


class StatsToolsItem(TypedDict):
    calls: int
    """Calls that ended."""
    errors: int
    """Those that failed, timed out or were interrupted."""
    refused: int
    """Calls that were refused, which `calls` does not include."""
    p50Ms: float | None
    """From queueing to the end, to within 10%."""
    p95Ms: float | None
    tool: str
    tier: Tier


class Stats(TypedDict):
    total: CallSummary
    series: list[StatsSeriesItem]
    tools: list[StatsToolsItem]
    """Busiest first."""


class StreamedEvent(TypedDict):
    event: str
    id: NotRequired[str]
    data: Event


class SubmissionPermissionDetailsItem(TypedDict):
    id: str
    label: str
    description: str
    known: bool


class Submission(TypedDict):
    id: Label
    kind: str
    name: Label
    version: Label
    description: str
    publisher: Label
    downloads: float
    verified: bool
    """The registry's badge. It says nothing of the signature."""
    created_at: str
    status: str
    """`submitted`, `approved`, `rejected` or `quarantined`."""
    visibility: str
    manifest: JsonObject
    """Catalogue metadata. It is not signed."""
    publisher_pubkey: str
    sha256: Digest
    size_bytes: float
    signature_b64: str
    download_url: str
    permissions: list[str]
    permission_details: list[SubmissionPermissionDetailsItem]
    hosts: list[str]
    """The only hosts that its calls can reach."""
    secrets: list[DeclaredSecret]
    """The only secrets that its calls can use."""
    notes: str | None
    """The reviewer's."""


class Submissions(TypedDict):
    items: list[Submission]
    total: float


class TenantPrivateHostsItem(TypedDict):
    host: HostPattern
    tools: list[Label]


class TenantJwtBindingsItem(TypedDict):
    issuer: Issuer
    audience: Label


class Tenant(TypedDict):
    id: Id
    slug: str
    createdAt: Time
    limits: TenantLimits
    privateHosts: list[TenantPrivateHostsItem]
    """Non-public hosts that the named tools (globs) of this tenant may reach."""
    tiers: TierOverrides
    """Replaces tier defaults for this tenant, and may loosen them."""
    toolTiers: dict[str, Tier]
    """Tool name to tier; may lower it."""
    jwtBindings: list[TenantJwtBindingsItem]
    """JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`."""


class TenantDetailPrivateHostsItem(TypedDict):
    host: HostPattern
    tools: list[Label]


class TenantDetailJwtBindingsItem(TypedDict):
    issuer: Issuer
    audience: Label


class TenantDetailDefaultLimits(TypedDict):
    """What applies where `limits` is silent."""
    unfinishedCalls: int
    warmSandboxes: int
    workspaceBytes: int
    diskBytes: int
    instances: int
    maxTimeoutMs: int


class TenantDetail(TypedDict):
    id: Id
    slug: str
    createdAt: Time
    limits: TenantLimits
    privateHosts: list[TenantDetailPrivateHostsItem]
    """Non-public hosts that the named tools (globs) of this tenant may reach."""
    tiers: TierOverrides
    """Replaces tier defaults for this tenant, and may loosen them."""
    toolTiers: dict[str, Tier]
    """Tool name to tier; may lower it."""
    jwtBindings: list[TenantDetailJwtBindingsItem]
    """JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`."""
    defaultLimits: TenantDetailDefaultLimits
    """What applies where `limits` is silent."""


class TenantPage(TypedDict):
    items: list[Tenant]
    nextCursor: str | None


class TenantPatchPrivateHostsItem(TypedDict):
    host: HostPattern
    tools: list[Label]


class TenantPatchJwtBindingsItem(TypedDict):
    issuer: Issuer
    audience: Label


class TenantPatch(TypedDict):
    limits: NotRequired[TenantLimits]
    privateHosts: NotRequired[list[TenantPatchPrivateHostsItem]]
    """Non-public hosts that the named tools (globs) of this tenant may reach."""
    tiers: NotRequired[TierOverrides]
    """Replaces tier defaults for this tenant, and may loosen them."""
    toolTiers: NotRequired[dict[str, Tier]]
    """Tool name to tier; may lower it."""
    jwtBindings: NotRequired[list[TenantPatchJwtBindingsItem]]
    """JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`."""


class TenantWithWarningsPrivateHostsItem(TypedDict):
    host: HostPattern
    tools: list[Label]


class TenantWithWarningsJwtBindingsItem(TypedDict):
    issuer: Issuer
    audience: Label


class TenantWithWarnings(TypedDict):
    id: Id
    slug: str
    createdAt: Time
    limits: TenantLimits
    privateHosts: list[TenantWithWarningsPrivateHostsItem]
    """Non-public hosts that the named tools (globs) of this tenant may reach."""
    tiers: TierOverrides
    """Replaces tier defaults for this tenant, and may loosen them."""
    toolTiers: dict[str, Tier]
    """Tool name to tier; may lower it."""
    jwtBindings: list[TenantWithWarningsJwtBindingsItem]
    """JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`."""
    warnings: Warnings


class TierRules(TypedDict):
    audited: bool
    riskCheck: bool
    perHour: int | None
    """Calls in a rolling hour, per tenant and tool."""


class TierDefaults(TypedDict):
    SAFE: TierRules
    MONITORED: TierRules
    CONTROLLED: TierRules
    RESTRICTED: TierRules
    PRIVILEGED: TierRules


class ToolExportOmittedItem(TypedDict):
    name: str
    reason: str


class ToolExport(TypedDict):
    items: list[Any]
    nextCursor: str | None
    omitted: list[ToolExportOmittedItem]
    """Tools whose schema is broken."""
    prompt: NotRequired[str]
    """For `wasp`: the call syntax and the items, for a system prompt."""


class ToolListing(TypedDict):
    name: str
    description: str
    tier: Tier
    inputSchema: JsonObject
    outputSchema: NotRequired[JsonObject]
    skill: str | None
    """Null for a built-in."""
    unavailable: NotRequired[str]
    """Why it cannot be called now."""


class ToolListingPage(TypedDict):
    items: list[ToolListing]
    nextCursor: str | None


ToolsReply: TypeAlias = ToolListingPage | ToolExport


class Turn(TypedDict):
    calls: list[Call | RefusedCall]
    """In the order the model wrote them."""
    messages: list[Any]
    """To send back to the model. Empty when it called nothing."""
    text: NotRequired[str]
    """For `wasp`: the reply without its calls."""


class TurnRequest(TypedDict):
    user: NotRequired[Label]
    """The agent's end user."""
    session: NotRequired[Label]
    """Groups the calls of one conversation."""
    waitMs: NotRequired[int]
    format: DialectName
    message: Any
    """The model's reply as its provider gave it; for `wasp`, text."""
    images: NotRequired[bool]
    """Whether results hold images, besides their names. Default: true, but false for `openai` and `wasp`."""


class UpstreamChangesChangedItem(TypedDict):
    before: Any
    after: Any


class UpstreamChanges(TypedDict):
    digest: str
    """Pass it to `accept`, which installs exactly what was shown."""
    added: list[Any]
    changed: list[UpstreamChangesChangedItem]
    removed: list[str]


class WarningList(TypedDict):
    warnings: Warnings


class Webhook(TypedDict):
    id: Id
    url: str
    types: list[str]
    format: Literal["standard", "slack"]
    headerNames: list[str]
    createdAt: Time
    pending: int
    """Deliveries still being tried, and audit entries still to come."""
    fromSeq: int | None
    """The entry that its feed was last told to start at, if any."""
    nextSeq: int | None
    """The first audit entry that it has not accepted. Null unless it takes `audit.entry`."""
    failed: int
    """Deliveries that were given up."""
    lastError: str | None
    lastDeliveredAt: Time | None
    """When it last accepted an event or a test."""
    disabledAt: Time | None
    """When it answered 410 Gone. Nothing more is sent to it."""
    warnings: Warnings


class WebhookAttempt(TypedDict):
    id: Id
    eventId: str
    """Sent as `webhook-id`."""
    type: str
    """The event's type, or `webhook.test`."""
    attempt: int
    """1 for the first try of this event."""
    at: Time
    durationMs: int
    status: int | None
    """The endpoint's HTTP status, if it answered."""
    error: str | None
    """Null if it was delivered."""


class WebhookAttemptPage(TypedDict):
    items: list[WebhookAttempt]
    nextCursor: str | None


class WebhookPage(TypedDict):
    items: list[Webhook]
    nextCursor: str | None


class WebhookPatch(TypedDict):
    types: NotRequired[list[Label]]
    format: NotRequired[Literal["standard", "slack"]]
    headers: NotRequired[Headers]
    """Replaces all of them."""
    secret: NotRequired[str]
    fromSeq: NotRequired[int]
    """With `audit.entry`: moves the feed to this entry."""


class Worker(TypedDict):
    id: Id
    host: str
    version: str
    lanes: list[Lane]
    tiers: list[Tier]
    missing: dict[str, str]
    """The runtimes it cannot offer, each with the reason."""
    sandbox: NotRequired[str]
    """What its sandboxes run on, once it has started one."""


class WorkerPage(TypedDict):
    items: list[Worker]
    nextCursor: str | None


class GetAgentsQuery(TypedDict):
    cursor: NotRequired[str]
    """The `nextCursor` of the page before."""


class PatchAgentsIdParams(TypedDict):
    id: str


class PostCallsIdApproveParams(TypedDict):
    id: str


class PostCallsIdRejectParams(TypedDict):
    id: str


class GetAuditQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    q: NotRequired[str]
    """Text in the action, actor or details. A page may be short or empty before the last."""
    seq: NotRequired[int]
    """An entry's number."""
    action: NotRequired[str]
    actor: NotRequired[str]
    """Such as `key:ID`."""
    person: NotRequired[str]
    """An id or email: what they did, also through their grants and keys."""
    callId: NotRequired[str]
    since: NotRequired[str]
    until: NotRequired[str]


class PostSkillsQuery(TypedDict):
    enabled: NotRequired[str]
    """Enables or disables it as it is installed."""
    repeatable: NotRequired[str]
    """Sets whether its calls start again after a lost worker."""
    confined: NotRequired[str]
    """Limits it to the hosts and secrets that its files name."""


class GetSkillsQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]


class GetInstallationsIdParams(TypedDict):
    id: str


class GetCallsQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    order: NotRequired[Literal["newest", "oldest"]]
    """Which come first. Default: the newest."""
    waitingForMe: NotRequired[bool]
    """Only held calls that the reader may approve."""
    tool: NotRequired[str]
    tier: NotRequired[Literal["SAFE", "MONITORED", "CONTROLLED", "RESTRICTED", "PRIVILEGED"]]
    status: NotRequired[Literal["awaiting_approval", "queued", "running", "succeeded", "failed", "timed_out", "cancelled", "rejected", "interrupted"]]
    keyId: NotRequired[str]
    user: NotRequired[str]
    session: NotRequired[str]
    parentId: NotRequired[str]
    since: NotRequired[str]
    until: NotRequired[str]


class GetCallsIdParams(TypedDict):
    id: str


class GetCallsIdQuery(TypedDict):
    waitMs: NotRequired[int]


class PostCallsIdCancelParams(TypedDict):
    id: str


class GetCallsIdEventsParams(TypedDict):
    id: str


class GetActivityQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    tool: NotRequired[str]
    tier: NotRequired[Literal["SAFE", "MONITORED", "CONTROLLED", "RESTRICTED", "PRIVILEGED"]]
    status: NotRequired[Literal["awaiting_approval", "queued", "running", "succeeded", "failed", "timed_out", "cancelled", "rejected", "interrupted", "refused"]]
    keyId: NotRequired[str]
    user: NotRequired[str]
    session: NotRequired[str]
    parentId: NotRequired[str]
    since: NotRequired[str]
    until: NotRequired[str]


class GetActivityIdParams(TypedDict):
    id: str


class GetConnectorsNameLogsParams(TypedDict):
    name: str


class GetConnectorsNameLogsQuery(TypedDict):
    user: NotRequired[str]


class PostConnectorsNameCheckParams(TypedDict):
    name: str


class PostConnectorsNameAcceptParams(TypedDict):
    name: str


class GetConsentQuery(TypedDict):
    request: str
    """From the consent page's address."""


class DeleteUsersUserParams(TypedDict):
    user: Label


class DeleteTenantsIdParams(TypedDict):
    id: str


class GetTenantsIdParams(TypedDict):
    id: str


class PatchTenantsIdParams(TypedDict):
    id: str


class GetEventsQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    type: NotRequired[str]


class PostApiSkillsNameKeyParams(TypedDict):
    name: SecretName


class DeleteApiSkillsNameKeyParams(TypedDict):
    name: SecretName


class PostApiSkillsReloadQuery(TypedDict):
    skill_id: NotRequired[str]


class PutFilesPathParams(TypedDict):
    path: str


class PutFilesPathQuery(TypedDict):
    user: NotRequired[str]
    """Whose workspace. Without it, the tenant's own."""


class DeleteFilesPathParams(TypedDict):
    path: str


class DeleteFilesPathQuery(TypedDict):
    user: NotRequired[str]
    """Whose workspace. Without it, the tenant's own."""


class GetKeysQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]


class GetKeysNamesQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]


class GetKeysIdDependentsParams(TypedDict):
    id: str


class PatchKeysIdParams(TypedDict):
    id: str


class DeleteKeysIdParams(TypedDict):
    id: str


class GetApiMarketplaceSearchQuery(TypedDict):
    kind: NotRequired[str]
    q: NotRequired[str]
    sort: NotRequired[Literal["newest", "popular"]]
    limit: NotRequired[int]
    offset: NotRequired[int]


class GetApiMarketplaceCatalogQuery(TypedDict):
    kind: NotRequired[str]
    q: NotRequired[str]
    sort: NotRequired[Literal["newest", "popular"]]
    limit: NotRequired[int]
    offset: NotRequired[int]


class PostApiMarketplaceInstallQuery(TypedDict):
    enabled: NotRequired[str]
    """Enables or disables it as it is installed."""
    repeatable: NotRequired[str]
    """Sets whether its calls start again after a lost worker."""


class PostApiMarketplaceUpdateNameParams(TypedDict):
    name: str


class DeleteApiMarketplaceUninstallNameParams(TypedDict):
    name: str


class DeleteApiMarketplacePinsPublisherParams(TypedDict):
    publisher: str


class PostOauthConnectionsNameParams(TypedDict):
    name: SecretName


class DeleteOauthConnectionsNameParams(TypedDict):
    name: SecretName


class DeleteOauthConnectionsNameQuery(TypedDict):
    user: NotRequired[str]


class GetPeopleQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]


class PatchPeopleIdParams(TypedDict):
    id: str


class GetPolicyVersionsQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]


class PostPolicyTestQuery(TypedDict):
    limit: NotRequired[int]


class GetApicatalogQuery(TypedDict):
    kind: NotRequired[str]
    q: NotRequired[str]
    sort: NotRequired[Literal["newest", "popular"]]
    limit: NotRequired[int]
    offset: NotRequired[int]


class GetApiitemRefParams(TypedDict):
    ref: str


class GetApiitemRefQuery(TypedDict):
    kind: NotRequired[str]
    version: NotRequired[str]


class GetApireviewQueueQuery(TypedDict):
    status: NotRequired[Literal["submitted", "approved", "rejected", "quarantined"]]


class PostApireviewIdApproveParams(TypedDict):
    id: str


class PostApireviewIdRejectParams(TypedDict):
    id: str


class PostApireviewIdQuarantineParams(TypedDict):
    id: str


class GetDraftsIdParams(TypedDict):
    id: str


class GetRunsQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    order: NotRequired[Literal["newest", "oldest"]]
    """Which come first. Default: the newest."""
    waitingForMe: NotRequired[bool]
    """Only held calls that the reader may approve."""
    tier: NotRequired[Literal["SAFE", "MONITORED", "CONTROLLED", "RESTRICTED", "PRIVILEGED"]]
    status: NotRequired[Literal["awaiting_approval", "queued", "running", "succeeded", "failed", "timed_out", "cancelled", "rejected", "interrupted"]]
    keyId: NotRequired[str]
    user: NotRequired[str]
    session: NotRequired[str]
    parentId: NotRequired[str]
    since: NotRequired[str]
    until: NotRequired[str]


class GetRunsIdParams(TypedDict):
    id: str


class GetRunsIdQuery(TypedDict):
    waitMs: NotRequired[int]


class GetRunsIdEventsParams(TypedDict):
    id: str


class PostRunsIdCancelParams(TypedDict):
    id: str


class GetInstancesQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    kind: NotRequired[Literal["kernel", "browser", "mcp"]]
    user: NotRequired[str]


class DeleteInstancesIdParams(TypedDict):
    id: str


class GetSchedulesQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    kind: NotRequired[Literal["reminder", "task", "feed", "price", "cron"]]
    status: NotRequired[Literal["active", "paused", "done", "stopped"]]
    """`done` has fired for the last time; `stopped` cannot fire, and `lastError` says why."""
    user: NotRequired[str]


class GetSchedulesIdParams(TypedDict):
    id: str


class DeleteSchedulesIdParams(TypedDict):
    id: str


class PostSchedulesIdPauseParams(TypedDict):
    id: str


class PostSchedulesIdResumeParams(TypedDict):
    id: str


class PutSecretsNameParams(TypedDict):
    name: SecretName


class DeleteSecretsNameParams(TypedDict):
    name: SecretName


class DeleteSecretsNameQuery(TypedDict):
    user: NotRequired[str]


class GetSkillsNameParams(TypedDict):
    name: str


class PatchSkillsNameParams(TypedDict):
    name: str


class DeleteSkillsNameParams(TypedDict):
    name: str


class PostSkillsNameRollbackParams(TypedDict):
    name: str


class GetSkillsNameVersionsParams(TypedDict):
    name: str


class GetSkillsNameVersionsDigestFilesParams(TypedDict):
    name: str
    digest: Digest


class GetSessionOptionsQuery(TypedDict):
    tenant: NotRequired[str]
    """Its slug. Not needed if the install has one tenant."""


class GetStatsCallsQuery(TypedDict):
    range: NotRequired[Literal["1h", "24h", "7d"]]
    tier: NotRequired[Literal["SAFE", "MONITORED", "CONTROLLED", "RESTRICTED", "PRIVILEGED"]]
    tool: NotRequired[str]


class GetTenantsQuery(TypedDict):
    cursor: NotRequired[str]
    """The `nextCursor` of the page before."""
    limit: NotRequired[int]


class PostTenantsIdKeysParams(TypedDict):
    id: str


class GetToolsQuery(TypedDict):
    cursor: NotRequired[str]
    limit: NotRequired[int]
    q: NotRequired[str]
    """Words to search for; the best match comes first."""
    format: NotRequired[Literal["openai", "openai-responses", "anthropic", "gemini", "wasp", "typescript"]]
    """Gives the items in that provider's shape, or for `typescript` as `{name, declaration}`."""
    collect: NotRequired[str]
    """With `format`: also lists `get_call_result`."""


class GetWebhooksIdDeliveriesParams(TypedDict):
    id: str


class PostWebhooksIdTestParams(TypedDict):
    id: str


class PatchWebhooksIdParams(TypedDict):
    id: str


class DeleteWebhooksIdParams(TypedDict):
    id: str
