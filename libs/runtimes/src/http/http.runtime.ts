import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#calls';
import { Problem, type HttpAuth, type HttpBinding, type JsonObject } from '#contracts';
import { destinationOf, Gate, matchesAnyHost, type GateInit } from '#egress';
import { assertBound, secretMissing } from '#vault';
import { httpResult } from './http-result.js';

const textOf = (value: unknown): string =>
  typeof value === 'string' ? value.toWellFormed() : JSON.stringify(value);

function requestOf({ tool, args }: RunningCall): {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
} {
  const { method, url: template, argumentsIn } = tool.binding as HttpBinding;
  const unused = new Map(Object.entries(args));
  const url = new URL(
    template.replace(/\{([^{}]+)\}/g, (_, name: string) => {
      const value = args[name] === undefined ? '' : textOf(args[name]);
      // Encoding leaves dots alone, and a URL reads these as steps along its path.
      if (['', '.', '..'].includes(value))
        throw new Problem('invalid_arguments', `${name} cannot be "${value}" in a URL.`);
      unused.delete(name);
      return encodeURIComponent(value);
    }),
  );
  if (argumentsIn === 'json') {
    return {
      method,
      url: url.href,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(args),
    };
  }
  for (const [name, value] of unused)
    for (const item of [value].flat()) url.searchParams.append(name, textOf(item));
  return { method, url: url.href, headers: {} };
}

/** Runs tools that are one HTTP request. */
@Injectable()
export class HttpRuntime implements Runtime {
  constructor(
    private readonly gate: Gate,
    runtimes: Runtimes,
  ) {
    runtimes.register('http', this);
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const { url, ...request } = requestOf(call);
    const { auth } = call.tool.binding as HttpBinding;
    const substitute = auth && (await authenticate(call, auth));
    return httpResult(await this.gate.fetch(url, { ...request, substitute }, call.egress));
  }

  preview(call: RunningCall): JsonObject {
    return requestOf(call);
  }
}

async function authenticate(call: RunningCall, auth: HttpAuth): Promise<GateInit['substitute']> {
  const secret = await call.secret(auth.secret);
  if (!secret) throw secretMissing(auth.secret);
  return (url, headers, hop) => {
    // A redirect may lead anywhere; it is followed without the secret.
    if (hop > 0 && !matchesAnyHost(secret.hosts, destinationOf(url))) return;
    assertBound(secret, destinationOf(url));
    if (auth.type === 'bearer') headers.set('authorization', `Bearer ${secret.value}`);
    else if ('name' in auth)
      (auth.type === 'header' ? headers : url.searchParams).set(auth.name, secret.value);
  };
}
