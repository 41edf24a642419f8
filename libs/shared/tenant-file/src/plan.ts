import { asArray, asObject, errorMessage } from '#shared/contracts';
import { SkillyardError, type Skillyard } from '#shared/sdk';
import { PlanContext, type Change, type PlanOptions, type SaveValue, type Step } from './plan-context.js';
import type { Source } from './reading.js';
import { planKeys } from './sections/keys.js';
import { planPolicy } from './sections/policy.js';
import { planModel, planSso } from './sections/model-and-sso.js';
import { planSecrets } from './sections/secrets.js';
import { planSkills } from './sections/skills.js';
import { planWebhooks } from './sections/webhooks.js';

export interface Progress {
  save: SaveValue;
  onChange: (change: Change) => void;
}

export const labelChange = ({ kind, name }: Pick<Change, 'kind' | 'name'>): string =>
  `${kind} ${name}`.trim();

/** A check that fails is a warning too, since the changes may already be made. */
async function fetchWarnings({ warningChecks }: PlanContext): Promise<string[]> {
  const warnings: string[] = [];
  for (const check of warningChecks) {
    const reply = await check
      .run()
      .catch((error: unknown) => ({ warnings: [`not checked. ${errorMessage(error)}`] }));
    warnings.push(...reply.warnings.map((text) => `${labelChange(check)}: ${text}`));
  }
  return warnings;
}

/** The steps that make a tenant match a file. Making a plan changes nothing. */
export class Plan {
  private constructor(
    private readonly source: Source,
    private readonly planning: PlanContext,
    private readonly steps: Step[],
    private readonly removals: Step[],
    private readonly checkedWarnings: string[],
  ) {}

  /** Throws a `TenantFileError` with every fault that can be found without a change. */
  static async make(client: Skillyard, source: Source, options: PlanOptions): Promise<Plan> {
    const file = source.content;
    const [me, applied] = await Promise.all([client.get('/v1/me'), client.list('/v1/applied')]);
    const planning = new PlanContext(client, options, me, applied);
    const keys = await planKeys(planning, file.keys);
    const policy = await planPolicy(planning, file.policy, keys);
    const skills = await planSkills(planning, file);
    const secrets = await planSecrets(planning, file.secrets ?? [], skills.declared);
    const webhooks = await planWebhooks(planning, file.webhooks);
    const model = await planModel(planning, file.model);
    const sso = await planSso(planning, file.sso);
    if (planning.issues.length > 0) throw source.toError(planning.issues);

    // The policy names keys, and must hold before a new tool can be called. A server may need a secret to list its tools.
    const ordered = [keys, policy, secrets, skills, model, webhooks];
    // A new provider is contacted only when it is saved, so that goes first, unless it could sign the caller out.
    const steps = (me.person ? [...ordered, sso] : [sso, ...ordered]).flatMap((section) => section.steps);
    const removals = [skills, secrets, model, webhooks, keys, sso].flatMap((section) => section.removals);
    const namesFutureThings =
      [keys, skills, sso].some((section) => section.steps.length > 0) ||
      secrets.steps.some(({ action }) => action === 'create');
    const changesTools = [skills, policy].some((section) => section.steps.length > 0);
    return new Plan(source, planning, steps, removals, [
      ...(changesTools ? [] : await fetchWarnings(planning)),
      ...(namesFutureThings ? [] : policy.warnings.map((text) => `policy: ${text}`)),
    ]);
  }

  get tenant(): string {
    return this.planning.me.tenant.slug;
  }

  get changes(): Change[] {
    return this.listSteps().map((step) => this.toChange(step));
  }

  /** What `--prune` would remove. */
  get kept(): Change[] {
    return this.planning.options.prune ? [] : this.removals.map((step) => this.toChange(step));
  }

  get warnings(): string[] {
    return this.mask([...this.planning.warnings, ...this.checkedWarnings]);
  }

  /** Whether applying it makes values that must be saved. */
  get issuesValues(): boolean {
    return this.steps.some(({ issuesValue }) => issuesValue);
  }

  /** Stops at the first step that fails. Returns the warnings. */
  async apply({ save, onChange }: Progress): Promise<string[]> {
    const warnings = [...this.planning.warnings];
    const checkedLater = new Set(this.planning.warningChecks.map(labelChange));
    for (const step of this.listSteps()) {
      const reply = await step.run(save).catch((error: unknown) => {
        const issue = {
          path: step.path ?? [],
          message: `could not ${step.action} the ${labelChange(step)}. ${errorMessage(error)}`,
        };
        throw this.source.toError([issue], error instanceof SkillyardError ? error.code : 'error');
      });
      onChange(this.toChange(step));
      if (checkedLater.has(labelChange(step))) continue;
      warnings.push(
        ...asArray(asObject(reply).warnings).map((text) => `${labelChange(step)}: ${String(text)}`),
      );
    }
    warnings.push(...(await fetchWarnings(this.planning)));
    // A person who changed the provider may have been signed out by now.
    const policy =
      this.source.content.policy && (await this.planning.client.get('/v1/policy').catch(() => undefined));
    return this.mask([...warnings, ...(policy?.warnings ?? []).map((text) => `policy: ${text}`)]);
  }

  private listSteps(): Step[] {
    return this.planning.options.prune ? [...this.steps, ...this.removals] : this.steps;
  }

  private toChange({ action, kind, name, details }: Step): Change {
    return { action, kind, name, details: this.mask(details) };
  }

  private mask(texts: string[]): string[] {
    return texts.map((text) => this.source.mask(text));
  }
}
