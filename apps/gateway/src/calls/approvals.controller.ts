import { Body, Controller, Post } from '@nestjs/common';
import { Approvals } from '#execution/calls';
import { callSchema, reviewSchema, type Call, type Principal, type Review } from '#shared/contracts';
import { Caller, Endpoint, Id, REVIEWERS } from '../http/endpoint.js';

@Controller('v1/calls/:id')
export class ApprovalsController {
  constructor(private readonly approvals: Approvals) {}

  @Post('approve')
  @Endpoint({
    access: REVIEWERS,
    perUser: true,
    summary: 'Approve a held call',
    reply: callSchema,
    errors: ['not_pending'],
  })
  approve(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: reviewSchema }) review: Review,
  ): Promise<Call> {
    return this.approvals.approve(caller, id, review);
  }

  @Post('reject')
  @Endpoint({
    access: REVIEWERS,
    perUser: true,
    summary: 'Reject a held call',
    reply: callSchema,
    errors: ['not_pending'],
  })
  reject(
    @Caller() caller: Principal,
    @Id() id: string,
    @Body({ schema: reviewSchema }) review: Review,
  ): Promise<Call> {
    return this.approvals.reject(caller, id, review);
  }
}
