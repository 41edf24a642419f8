import { Body, Controller, Post } from '@nestjs/common';
import type { Origin } from '#execution/calls';
import {
  turnRequestSchema,
  turnSchema,
  type Principal,
  type Turn,
  type TurnRequest,
} from '#shared/contracts';
import { Turns } from '#features/runs';
import { CarriesCalls } from '../http/bodies.js';
import { Caller, AGENTS_AND_ADMINS, CallOrigin, Endpoint } from '../http/endpoint.js';

@Controller('v1/turns')
export class TurnsController {
  constructor(private readonly turns: Turns) {}

  @Post()
  @CarriesCalls()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: "Run the tool calls in a model's reply",
    idempotent: true,
    reply: turnSchema,
  })
  run(
    @Caller() caller: Principal,
    @Body({ schema: turnRequestSchema }) request: TurnRequest,
    @CallOrigin() origin: Origin,
  ): Promise<Turn> {
    return this.turns.run(caller, request, origin);
  }
}
