import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import type Docker from 'dockerode';
import { shippedPath } from '#platform/config';
import { log } from '#platform/telemetry';
import { ignoreStatuses } from './docker-engine.js';

const PROGRESS_INTERVAL_MS = 3000;
const REBUILD_PAUSE_MS = 300_000;

const DOCKERFILES = { sandbox: 'Dockerfile', browser: 'browser.Dockerfile' };

const failedBuilds = new Map<string, { error: Error; failedAt: number }>();

export async function hasImage(docker: Docker, image: string): Promise<boolean> {
  return Boolean(await docker.getImage(image).inspect().catch(ignoreStatuses(404)));
}

/**
 * The folders that an image declares as volumes. Each would be disk without a limit, unless something is mounted there.
 * Ask at each start, since a tag can move to another image.
 */
export async function listImageVolumes(docker: Docker, image: string): Promise<string[]> {
  const { Config } = await docker.getImage(image).inspect();
  return Object.keys({ ...Config.Volumes }).map((folder) => posix.resolve('/', folder));
}

/** Reads a build or a pull to its end. The engine reports a failure as one more event. */
async function followProgress(
  input: NodeJS.ReadableStream,
  onProgress: (text: string) => void,
): Promise<void> {
  for await (const line of createInterface({ input })) {
    const { error, stream, status } = JSON.parse(line || '{}') as Partial<Record<string, string>>;
    if (error) throw new Error(error);
    const text = stripVTControlCharacters(stream ?? status ?? '').trim();
    if (text) onProgress(text.split('\n', 1).join().slice(0, 100));
  }
}

export async function pullIfMissing(docker: Docker, image: string, abortSignal: AbortSignal): Promise<void> {
  if (await hasImage(docker, image)) return;
  log.info({ progress: `Pulling ${image}` }, 'sandbox image');
  await followProgress(await docker.pull(image, { abortSignal }), () => undefined);
}

/** Returns the tag of Skillyard's image, a digest of the Dockerfile. Builds the image if the engine lacks it. */
export async function buildIfMissing(
  docker: Docker,
  kind: keyof typeof DOCKERFILES,
  network: string,
  abortSignal: AbortSignal,
): Promise<string> {
  const context = shippedPath('infra/sandbox');
  const dockerfile = DOCKERFILES[kind];
  const tag = `skillyard-${kind}:${hash('sha256', await readFile(`${context}/${dockerfile}`)).slice(0, 16)}`;
  if (await hasImage(docker, tag)) return tag;
  const failedBuild = failedBuilds.get(tag);
  if (failedBuild && Date.now() - failedBuild.failedAt < REBUILD_PAUSE_MS) throw failedBuild.error;
  log.info({ progress: `Building ${tag}, once. Calls that need it wait.` }, 'sandbox image');
  const options = { t: tag, dockerfile, networkmode: network, forcerm: true, abortSignal };
  let loggedAt = 0;
  await followProgress(await docker.buildImage({ context, src: [dockerfile] }, options), (progress) => {
    if (!progress.startsWith('Step') && Date.now() - loggedAt < PROGRESS_INTERVAL_MS) return;
    loggedAt = Date.now();
    log.info({ progress }, 'sandbox image');
  }).catch((error: unknown) => {
    const hint = 'If builds have no network here, set SKILLYARD_BUILD_NETWORK=host.';
    const failure = new Error(`The ${kind} image could not be built. ${hint} ${String(error)}`);
    failedBuilds.set(tag, { error: failure, failedAt: Date.now() });
    throw failure;
  });
  return tag;
}
