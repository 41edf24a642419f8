import { z } from 'zod';
import { jsonObjectSchema, type Bundle, type PythonBinding, type Skill } from '#shared/contracts';
import { asText } from '../reading/documents.js';
import { badFile, toSkillName } from '../reading/files.js';
import { withFlowTools } from '../sequence.js';
import { loadFeralManifest } from './manifest.js';

/** The packages of FERAL's host, beyond the few modules that we provide. */
const HOST_PACKAGES =
  /^(agents|api|channels|config|genui|hardware|integrations|memory|models|perception|providers|security|services|skills|voice)(\.|$)/;

const describedSchema = z.object({ manifest: jsonObjectSchema });

/** Completes a plugin from the manifest that its class gave in a sandbox. */
export function completeFeralPlugin(skill: Skill, files: Bundle, described: unknown): Skill {
  const [entry = ''] = (skill.discovery?.binding as PythonBinding).entries;
  const { skill_id: id, ...manifest } = describedSchema.safeParse(described).data?.manifest ?? {};
  if (!Array.isArray(manifest.endpoints) || manifest.endpoints.length === 0)
    throw badFile(entry, 'has no FeralPlugin with a method marked @feral_tool(...).');
  const text = JSON.stringify({ skill_id: toSkillName(asText(id)), ...manifest });
  const completed = loadFeralManifest(new Map([...files, ['manifest.json', Buffer.from(text)]]));
  if (!completed) throw badFile(entry, 'has a plugin with no usable name.');
  const warnings = [...skill.warnings, ...completed.warnings];
  return withFlowTools({ ...completed, tcp: skill.tcp, warnings });
}

/** What is left of a skill whose code imports FERAL's own host: its HTTP endpoints. */
export function withoutFeralHost(skill: Skill, files: Bundle, missingModule: string): Skill | undefined {
  if (skill.format !== 'feral-python' || !skill.name || !HOST_PACKAGES.test(missingModule)) return undefined;
  const reason = `Its code needs ${missingModule} as FERAL's own host has it.`;
  const bare = loadFeralManifest(new Map([...files].filter(([path]) => /\.json$/i.test(path))), skill.name);
  return (
    bare &&
    withFlowTools({
      ...bare,
      tools: bare.tools.map((tool) => (tool.unavailable ? { ...tool, unavailable: reason } : tool)),
      warnings: [...bare.warnings, `${reason} Only endpoints with an HTTP address work, as plain requests.`],
    })
  );
}
