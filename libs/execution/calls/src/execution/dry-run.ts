import {
  listFirst,
  listRehearsalNotes,
  parseStored,
  riskSchema,
  type Decision,
  type Rehearsal,
  type Risk,
} from '#shared/contracts';
import type { RunningCall, Runtime, ToolResult } from './runtime.js';

const OUTLOOK = { allow: 'would run', ask: 'would be held for approval', deny: 'would be denied' };
const MAX_LISTED = 20;

export type RiskAssessment = Pick<Risk, 'rehearsal' | 'prediction'>;

/** Adds a rehearsal or prediction to a call's stored risk. Undefined if there is neither. */
export function mergeAssessment(
  risk: string | null,
  { rehearsal, prediction }: RiskAssessment,
): Risk | undefined {
  if (!rehearsal && !prediction) return undefined;
  return {
    level: 'low',
    reasons: [],
    rehearsal,
    prediction,
    ...(risk !== null && parseStored(riskSchema, risk)),
  };
}

function describe(rehearsal: Rehearsal): string[] {
  const listed = (label: string, names: string[]): string[] =>
    names.length > 0 ? [`${label}: ${listFirst(names, MAX_LISTED)}`] : [];
  const changes = (['created', 'modified', 'deleted'] as const).flatMap((kind) =>
    listed(
      `In rehearsal it ${kind}`,
      rehearsal[kind].map(({ path }) => path),
    ),
  );
  return [
    ...(changes.length > 0 ? changes : ['In rehearsal it changed no file.']),
    ...listRehearsalNotes(rehearsal, MAX_LISTED),
  ];
}

/** Reports what a call would do: a rehearsal if the tool supports that, otherwise the request that would be sent. */
export async function dryRun(
  runtime: Runtime,
  call: RunningCall,
  decision: Decision,
): Promise<ToolResult & { rehearsal?: Rehearsal }> {
  const heading = `Dry run: the call ${OUTLOOK[decision.effect]}. ${decision.reason}`;
  const rehearsal = decision.effect === 'deny' ? undefined : await runtime.rehearse?.(call);
  if (rehearsal)
    return { output: [heading, ...describe(rehearsal)].join('\n'), data: { decision }, rehearsal };
  const request = (await runtime.preview?.(call)) ?? { tool: call.tool.id, args: call.args };
  return { output: `${heading}\nIt would send: ${JSON.stringify(request)}`, data: { decision, request } };
}
