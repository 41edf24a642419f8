import {
  isConnector,
  normalizeToolName,
  type DeclaredSecret,
  type NewAppliedItem,
  type SkillListing,
} from '#shared/contracts';
import { describeFields, type PlanContext, type Step } from '../plan-context.js';
import type { TenantFile } from '../schema.js';
import { readFromFiles, readFromMarketplace, type CheckedSkill, type SkillEntry } from './skill-sources.js';

type Target = Pick<Step, 'kind' | 'path'>;

const toItem = (name: string): NewAppliedItem => ({ kind: 'skill', name: normalizeToolName(name) });

const findNamed = (skills: SkillListing[], name: string): SkillListing | undefined =>
  skills.find((skill) => normalizeToolName(skill.name) === normalizeToolName(name));

function planOwnSkill(
  planning: PlanContext,
  target: Target,
  { enabled = true, repeatable = false }: SkillEntry,
  { name, details, install }: CheckedSkill,
  current: SkillListing | undefined,
): Step[] {
  const body = { enabled, repeatable };
  const switches = describeFields(current ?? { enabled: true, repeatable: false }, body);
  if (!install && switches.length === 0) return [];
  const run = async (): Promise<unknown> => {
    if (install) return current ? install(body) : planning.create(toItem(name), () => install(body));
    await planning.client.patch('/v1/skills/{name}', { params: { name }, body });
    return undefined;
  };
  return [
    { ...target, action: current ? 'update' : 'create', name, details: [...details, ...switches], run },
  ];
}

function planSharedSkill(
  planning: PlanContext,
  target: Target,
  { name = '', schedules = false }: SkillEntry,
  current: SkillListing | undefined,
): Step[] {
  if (!current) planning.refuse(target.path ?? [], `the operator shares no skill named ${name}`);
  if (!current || current.schedules === schedules) return [];
  const run = async (): Promise<void> => {
    await planning.client.patch('/v1/skills/{name}', { params: { name }, body: { schedules } });
  };
  return [{ ...target, action: 'update', name, details: describeFields(current, { schedules }), run }];
}

/** Connectors are skills, and share their names. */
export async function planSkills(
  planning: PlanContext,
  { skills = [], connectors = [], secrets = [] }: TenantFile,
): Promise<{ steps: Step[]; removals: Step[]; declared: DeclaredSecret[] }> {
  const { client } = planning;
  const [listings, { skills: origins }] = await Promise.all([
    client.list('/v1/skills'),
    client.get('/api/marketplace/installed'),
  ]);
  const [own, shared] = [listings.filter((skill) => !skill.shared), listings.filter((skill) => skill.shared)];
  const entries: [SkillEntry, Target][] = [
    ...skills.map((entry, index): [SkillEntry, Target] => [
      entry,
      { kind: 'skill', path: ['skills', index] },
    ]),
    ...connectors.map((entry, index): [SkillEntry, Target] => [
      entry,
      { kind: 'connector', path: ['connectors', index] },
    ]),
  ];

  const [steps, declared, seen] = [[] as Step[], [] as DeclaredSecret[], new Set<string>()];
  for (const [entry, target] of entries) {
    const { path = [] } = target;
    if (entry.shared) {
      steps.push(...planSharedSkill(planning, target, entry, findNamed(shared, entry.name ?? '')));
      continue;
    }
    const candidate = await planning.check(path, () =>
      entry.marketplace
        ? readFromMarketplace(planning, entry, origins)
        : readFromFiles(
            planning,
            entry,
            (name) => findNamed(own, name),
            secrets.map(({ name }) => name),
          ),
    );
    if (!candidate) continue;
    if (seen.has(normalizeToolName(candidate.name)))
      planning.refuse(path, `${candidate.name} is given twice`);
    seen.add(normalizeToolName(candidate.name));
    declared.push(...candidate.secrets);
    steps.push(...planOwnSkill(planning, target, entry, candidate, findNamed(own, candidate.name)));
  }

  const removals = own
    .filter(({ name }) => !seen.has(normalizeToolName(name)) && planning.isApplied(toItem(name)))
    .map(({ name, format }): Step => ({
      action: 'remove',
      kind: isConnector({ format }) ? 'connector' : 'skill',
      name,
      details: [],
      run: () => client.delete('/v1/skills/{name}', { params: { name } }),
    }));
  return { steps, removals, declared };
}
