import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { SANDBOX_FILES_DIR, type Sandbox } from '#execution/sandbox';
import { KIB, type Bundle } from '#shared/contracts';
import { listPackages } from '#shared/formats';
import { SKILL_DIR, SKILL_ENVIRONMENT } from '../code/layout.js';

const REPORT = 'versions.json';
const MAX_REPORT_BYTES = 64 * KIB;

const SCRIPT = `
import importlib.metadata, json, pathlib, sys
wanted, versions = json.loads(sys.argv[1]), {}
for name in wanted["npm"]:
    if (manifest := pathlib.Path("node_modules", name, "package.json")).is_file():
        versions[name] = json.loads(manifest.read_bytes()).get("version")
for name in wanted["python"]:
    if found := next(iter(importlib.metadata.distributions(name=name)), None):
        versions[name] = found.version
pathlib.Path(sys.argv[2]).write_text(json.dumps(versions))`;

/** A package states its own version, which is then written into a list of dependencies. */
const versionsSchema = z.record(z.string(), z.string().regex(/^\d[\w.!+-]{0,100}$/));

/** The installed versions of the packages that `files` name. Undefined if they name none, or the versions are unreadable. */
export async function readPackageVersions(
  sandbox: Sandbox,
  files: Bundle,
): Promise<Record<string, string> | undefined> {
  const wanted = listPackages(files);
  if (wanted.npm.length + wanted.python.length === 0) return undefined;
  const argv = ['python3', '-P', '-c', SCRIPT, JSON.stringify(wanted), `${SANDBOX_FILES_DIR}/${REPORT}`];
  if ((await sandbox.run({ argv, cwd: SKILL_DIR, env: SKILL_ENVIRONMENT })) !== 0) return undefined;
  try {
    return versionsSchema.parse(
      JSON.parse(await text(sandbox.folder(SANDBOX_FILES_DIR).read(REPORT, MAX_REPORT_BYTES))),
    );
  } catch {
    return undefined;
  }
}
