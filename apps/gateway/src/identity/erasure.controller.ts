import { Controller, Delete, Param } from '@nestjs/common';
import { labelSchema, type Principal } from '#shared/contracts';
import { Eraser } from '#features/maintenance';
import { ADMINS, Caller, Endpoint, Id, OPERATOR } from '../http/endpoint.js';

@Controller('v1')
export class ErasureController {
  constructor(private readonly eraser: Eraser) {}

  @Delete('users/:user')
  @Endpoint({
    access: ADMINS,
    perUser: true,
    summary: "Delete an end user's keys, secrets, workspace, calls and other data",
    status: 204,
  })
  deleteUser(
    @Caller() caller: Principal,
    @Param('user', { schema: labelSchema }) user: string,
  ): Promise<void> {
    return this.eraser.eraseUser(caller, user);
  }

  @Delete('tenants/:id')
  @Endpoint({
    access: OPERATOR,
    summary: 'Delete a tenant and everything it has but its audit chain',
    status: 204,
  })
  deleteTenant(@Id() id: string): Promise<void> {
    return this.eraser.eraseTenant(id);
  }
}
