import type { NewVersion } from '#execution/catalog';
import {
  authAlternatives,
  higherTier,
  normalizeToolName,
  type Bundle,
  type Cron,
  type HttpBinding,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { findPackageSources } from '#shared/formats';
import { listNamedHosts } from './named-hosts.js';

/** A lock file may name thousands of sources, and the diff shows them all. */
const MAX_SOURCES = 10;

export type Version = Pick<NewVersion, 'skill' | 'files'>;

const approvalRank = ({ asks }: Pick<Tool, 'asks'>): number => [undefined, 'default', 'always'].indexOf(asks);

export function describeAddedSecrets(before: Skill['secrets'], after: Skill['secrets']): string[] {
  const hostsByName = new Map(before.map(({ name, hosts }) => [name, new Set(hosts)]));
  return after.flatMap(({ name, hosts }) => {
    const had = hostsByName.get(name);
    if (!had) return `It asks for the secret ${name}.`;
    return hosts.filter((host) => !had.has(host)).map((host) => `It names ${host} for the secret ${name}.`);
  });
}

function describeAddedHosts(before: Version, after: Version): string[] {
  const had = new Set(before.skill.onlyHosts ?? listNamedHosts(before));
  if (had.has('*')) return [];
  return listNamedHosts(after)
    .filter((host) => !had.has(host) && !after.skill.tcp?.includes(host))
    .map((host) => `It reaches ${host === '*' ? 'any host' : host}.`);
}

function describeAddedTcp(current: string[] = [], { tcp = [] }: Skill): string[] {
  return tcp
    .filter((address) => !current.includes(address))
    .map((address) => `It opens ${address} over TCP.`);
}

/** A restriction of the previous version that a new version relaxes. */
export interface Widening {
  /** Such as `tier:send`. */
  id: string;
  sentence: string;
}

const wideningIf = (isSo: unknown, id: string, sentence: string): Widening[] =>
  isSo ? [{ id, sentence }] : [];

/**
 * A higher tier means more power and a lower tier less oversight, so both count. A new tool is compared with
 * the strictest tool.
 */
function findToolWidenings({ tools }: Skill, after: Skill): Widening[] {
  const strictest = {
    tier: tools.map(({ tier }) => tier).reduce(higherTier, 'SAFE'),
    asks: tools.toSorted((a, b) => approvalRank(b) - approvalRank(a))[0]?.asks,
    unavailable: tools.find(({ unavailable }) => unavailable)?.unavailable,
    cooldownMs: tools.reduce((most, { cooldownMs = 0 }) => Math.max(most, cooldownMs), 0),
  };
  const byKey = new Map(tools.map((tool) => [normalizeToolName(tool.id), tool]));
  return after.tools.flatMap((tool) => {
    const { id, tier } = tool;
    const was = byKey.get(normalizeToolName(id)) ?? strictest;
    return [
      ...wideningIf(tier !== was.tier, `tier:${id}`, `${id} is ${tier}, not ${was.tier}.`),
      ...wideningIf(approvalRank(tool) < approvalRank(was), `unasked:${id}`, `${id} asks for less approval.`),
      ...wideningIf(
        (tool.cooldownMs ?? 0) < (was.cooldownMs ?? 0),
        `cooldown:${id}`,
        `${id} has a shorter cooldown.`,
      ),
      ...wideningIf(
        was.unavailable && !tool.unavailable,
        `available:${id}`,
        `${id} can be called, where a tool was unavailable.`,
      ),
    ];
  });
}

function findRateWidenings(before: Skill, { perHour = Infinity, crons = [] }: Skill): Widening[] {
  const cronKey = ({ schedule, tool, flow }: Cron): string => JSON.stringify([schedule, tool, flow]);
  const had = Map.groupBy(before.crons ?? [], cronKey);
  const limit = perHour === Infinity ? 'unlimited' : perHour;
  return [
    ...wideningIf(
      perHour > (before.perHour ?? Infinity),
      `calls_per_hour:${limit}`,
      `It allows ${limit} calls an hour.`,
    ),
    // Each old cron accounts for a single new cron.
    ...crons.flatMap((cron) =>
      wideningIf(!had.get(cronKey(cron))?.pop(), `cron:${cron.id}`, `It runs ${cron.id} on a schedule.`),
    ),
  ];
}

/** A sign-in link shows a secret's client id to whoever opens it, and that is the whole of any other secret. */
function findAuthorizeUrlWidenings(before: Skill, after: Skill): Widening[] {
  const describe = ({ tools, discovery }: Skill): string[] =>
    [...tools, ...(discovery ? [discovery] : [])]
      .flatMap(({ binding }) => authAlternatives(binding as HttpBinding).flat())
      .flatMap((auth) =>
        auth.type === 'oauth2' && auth.authorizeUrl ? `${auth.secret} at ${auth.authorizeUrl}` : [],
      );
  return [...new Set(describe(after)).difference(new Set(describe(before)))].map((signIn) => ({
    id: `sign-in:${signIn}`,
    sentence: `Its sign-in links show the client id in the secret ${signIn}.`,
  }));
}

function findSourceWidenings(before: Bundle, after: Bundle): Widening[] {
  const had = new Set(findPackageSources(before));
  return findPackageSources(after)
    .filter((source) => !had.has(source))
    .slice(0, MAX_SOURCES)
    .map((source) => ({ id: `packages:${source}`, sentence: `It installs packages from ${source}.` }));
}

/**
 * What a version may do beyond the previous version, apart from hosts and secrets. An unloaded class is
 * judged by its files.
 */
export function findWidenings(before: Version, after: Version): Widening[] {
  const sources = findSourceWidenings(before.files, after.files);
  const authorizeUrlWidenings = findAuthorizeUrlWidenings(before.skill, after.skill);
  if (after.skill.tools.length === 0) return [...sources, ...authorizeUrlWidenings];
  return [
    ...findToolWidenings(before.skill, after.skill),
    ...findRateWidenings(before.skill, after.skill),
    ...sources,
    ...authorizeUrlWidenings,
  ];
}

/**
 * Why a version needs an admin's review, in sentences. `before` may be a removed skill of the same name, whose
 * secrets and addresses are no longer `current`.
 */
export function describeWidening(
  before: Version | undefined,
  after: Version,
  currentSecrets: Skill['secrets'],
  currentTcp?: string[],
): string[] {
  return [
    ...describeAddedSecrets(currentSecrets, after.skill.secrets),
    ...describeAddedTcp(currentTcp, after.skill),
    ...(before
      ? [
          ...describeAddedHosts(before, after),
          ...findWidenings(before, after).map(({ sentence }) => sentence),
        ]
      : []),
  ];
}

/** A version on its way to a thread. Many small values clone slowly, so the skill crosses as JSON text. */
export interface SentVersion {
  skillJson: string;
  files: Bundle;
}

const receive = ({ skillJson, files }: SentVersion): Version => ({
  skill: JSON.parse(skillJson) as Skill,
  files,
});

/** `findWidenings` as a job. */
export function findWideningIdsOnThread(input: { before: SentVersion; after: SentVersion }): string[] {
  return findWidenings(receive(input.before), receive(input.after)).map(({ id }) => id);
}

/** `describeWidening` as a job. */
export function describeWideningOnThread(input: {
  before: SentVersion;
  after: SentVersion;
  isRemoved: boolean;
}): string[] {
  const before = receive(input.before);
  const current = input.isRemoved ? undefined : before.skill;
  return describeWidening(before, receive(input.after), current?.secrets ?? [], current?.tcp);
}
