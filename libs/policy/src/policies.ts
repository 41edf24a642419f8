import { Injectable, Module } from '@nestjs/common';
import {
  TIER_DEFAULTS,
  type Decision,
  type JsonObject,
  type Principal,
  type Risk,
  type Tier,
  type Tool,
} from '#contracts';

export interface Question {
  principal: Principal;
  tool: Tool & { name: string };
  args: JsonObject;
  user: string | null;
}

export interface Verdict {
  tier: Tier;
  audited: boolean;
  perHour: number | null;
  risk: Risk | null;
  decision: Decision;
}

@Injectable()
export class Policies {
  decide({ tool }: Question): Promise<Verdict> {
    const { audited, perHour } = TIER_DEFAULTS[tool.tier];
    const decision: Decision = {
      effect: tool.asks ? 'ask' : 'allow',
      reason: 'The default.',
      rule: null,
      policyVersion: 0,
    };
    return Promise.resolve({ tier: tool.tier, audited, perHour, risk: null, decision });
  }
}

@Module({ providers: [Policies], exports: [Policies] })
export class PolicyModule {}
