import { Catch, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem } from '#shared/contracts';
import { sendProblem } from '../http/problem.filter.js';

/** Sends a browser that may not see the board to the Workers page, which asks for the operator's key and links back. */
@Catch(Problem)
export class SignInFilter implements ExceptionFilter {
  catch(problem: Problem, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const wantsPage = reply.request.headers.accept?.includes('text/html');
    if (wantsPage && ['unauthenticated', 'forbidden'].includes(problem.code))
      void reply.redirect('/console/workers');
    else sendProblem(reply, problem);
  }
}
