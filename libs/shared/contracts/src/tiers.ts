import { z } from 'zod';

/** From least to most power. */
export const TIERS = ['SAFE', 'MONITORED', 'CONTROLLED', 'RESTRICTED', 'PRIVILEGED'] as const;
export const tierSchema = z.enum(TIERS);
export type Tier = z.infer<typeof tierSchema>;

export const LANES = ['in-process', 'sandbox'] as const;
export const laneSchema = z.enum(LANES);
export type Lane = z.infer<typeof laneSchema>;

export const tierRulesSchema = z.object({
  audited: z.boolean(),
  riskCheck: z.boolean(),
  perHour: z.int().nullable().describe('Calls in a rolling hour, per tenant and tool.'),
});
export type TierRules = z.infer<typeof tierRulesSchema>;

export const tierDefaultsSchema = z.object(
  Object.fromEntries(TIERS.map((tier) => [tier, tierRulesSchema])) as Record<Tier, typeof tierRulesSchema>,
);
export type TierDefaults = z.infer<typeof tierDefaultsSchema>;

export const TIER_DEFAULTS: TierDefaults = {
  SAFE: { audited: false, riskCheck: false, perHour: null },
  MONITORED: { audited: false, riskCheck: false, perHour: null },
  CONTROLLED: { audited: true, riskCheck: false, perHour: null },
  RESTRICTED: { audited: true, riskCheck: true, perHour: null },
  PRIVILEGED: { audited: true, riskCheck: true, perHour: 20 },
};

export function isAbove(tier: Tier, other: Tier): boolean {
  return TIERS.indexOf(tier) > TIERS.indexOf(other);
}

export function higherTier(tier: Tier, other: Tier): Tier {
  return isAbove(tier, other) ? tier : other;
}
