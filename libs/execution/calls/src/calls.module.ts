import { Module } from '@nestjs/common';
import { StorageModule } from '#platform/storage';
import { AuditModule } from '#security/audit';
import { CatalogModule } from '#execution/catalog';
import { IdentityModule } from '#security/identity';
import { ModelsModule } from '#execution/models';
import { PolicyModule } from '#security/policy';
import { VaultModule } from '#security/vault';
import { HeartbeatModule } from '#platform/service';
import { Activity } from './activity/activity.js';
import { Admission } from './admission/admission.js';
import { Backlog } from './admission/backlog.js';
import { HourlyLimits } from './admission/hourly-limits.js';
import { Calls } from './calls.js';
import { ChildCalls } from './children/child-calls.js';
import { InMemoryParents } from './children/in-memory-parents.js';
import { CallContexts } from './execution/call-context.js';
import { Dispatcher } from './execution/dispatcher.js';
import { Executor } from './execution/executor.js';
import { ParentCalls } from './execution/parent-calls.js';
import { Leases } from './execution/leases.js';
import { HeldCallRehearser } from './execution/held-call-rehearser.js';
import { Runtimes } from './execution/runtimes.js';
import { Sweeper } from './execution/sweeper.js';
import { Approvals } from './governance/approvals.js';
import { ApproverNames } from './governance/approver-names.js';
import { Approvers } from './governance/approvers.js';
import { PolicyEditor } from './governance/policy-editor.js';
import { CallInputs } from './inputs/call-inputs.js';
import { InstanceHost } from './instances/instance-host.js';
import { Instances } from './instances/instances.js';
import { InstanceStore } from './store/instance-store.js';
import { ResultsForModels } from './results-for-models.js';
import { ArtifactMasker } from './redaction/artifact-masker.js';
import { CallMasker } from './redaction/call-masker.js';
import { RedactionJob } from './redaction/redaction-job.js';
import { RedactionStore } from './store/redaction-store.js';
import { NoEffectWarnings } from './governance/no-effect-warnings.js';
import { CallWaiter } from './store/call-waiter.js';
import { CallWriter } from './store/call-writer.js';
import { CallUpdates } from './store/call-updates.js';
import { ToolDirectory } from './tool-directory.js';
import { HeldCallStore } from './store/held-calls.js';
import { RefusalStore } from './store/refusals.js';
import { RunningCallStore } from './store/running-calls.js';

/** Admitting, reading and cancelling calls: for any process. */
@Module({
  imports: [StorageModule, CatalogModule, IdentityModule, ModelsModule, PolicyModule, VaultModule],
  providers: [
    Activity,
    Admission,
    Approvals,
    ApproverNames,
    Approvers,
    Backlog,
    CallInputs,
    Calls,
    ChildCalls,
    InMemoryParents,
    CallWaiter,
    CallWriter,
    HeldCallStore,
    RefusalStore,
    RunningCallStore,
    ParentCalls,
    HourlyLimits,
    Instances,
    ResultsForModels,
    PolicyEditor,
    Runtimes,
    NoEffectWarnings,
    ToolDirectory,
    CallUpdates,
  ],
  exports: [
    Activity,
    Admission,
    Approvals,
    Backlog,
    CallInputs,
    Calls,
    ChildCalls,
    InMemoryParents,
    CallWriter,
    HeldCallStore,
    RunningCallStore,
    ParentCalls,
    ResultsForModels,
    HourlyLimits,
    Instances,
    PolicyEditor,
    Runtimes,
    NoEffectWarnings,
    ToolDirectory,
    CallUpdates,
  ],
})
export class CallsModule {}

/** Call execution, for workers. */
@Module({
  imports: [
    StorageModule,
    AuditModule,
    CallsModule,
    CatalogModule,
    HeartbeatModule,
    IdentityModule,
    ModelsModule,
    PolicyModule,
    VaultModule,
  ],
  providers: [
    ArtifactMasker,
    CallContexts,
    CallMasker,
    Dispatcher,
    Executor,
    InstanceHost,
    InstanceStore,
    Leases,
    HeldCallRehearser,
    RedactionJob,
    RedactionStore,
    Sweeper,
  ],
})
export class ExecutionModule {}
