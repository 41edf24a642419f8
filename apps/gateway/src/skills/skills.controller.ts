import { Body, Controller, Post } from '@nestjs/common';
import { Installer } from '#authoring';
import { installedSkillSchema, skillFilesSchema, type InstalledSkill, type Principal } from '#contracts';
import { Caller, Endpoint } from '../http/endpoint.js';

@Controller('v1/skills')
export class SkillsController {
  constructor(private readonly installer: Installer) {}

  @Post()
  @Endpoint({
    access: ['admin', 'operator'],
    summary: 'Install a skill',
    reply: installedSkillSchema,
    status: 201,
  })
  install(
    @Caller() caller: Principal,
    @Body({ schema: skillFilesSchema }) { files }: { files: Record<string, string> },
  ): Promise<InstalledSkill> {
    return this.installer.install(
      caller,
      new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])),
    );
  }
}
