import { Module } from '@nestjs/common';
import { CallsModule } from '#calls';
import { EgressModule } from '#egress';
import { OAuthModule } from '#oauth';
import { VaultModule } from '#vault';
import { CodeRuntimesModule } from './code/code-runtimes.module.js';
import { CallFilesModule } from './files/call-files.js';
import { HttpRuntime } from './http/http.runtime.js';
import { SignedFetch } from './http/signed-fetch.js';
import { RemoteMcpRuntime } from './mcp/remote.runtime.js';

@Module({
  imports: [CallFilesModule, CallsModule, CodeRuntimesModule, EgressModule, OAuthModule, VaultModule],
  providers: [HttpRuntime, RemoteMcpRuntime, SignedFetch],
})
export class RuntimesModule {}
