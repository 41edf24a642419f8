import { Document, Scalar, visit } from 'yaml';
import type { Bundle } from '#shared/contracts';
import type { Skillyard } from '#shared/sdk';
import { ExportContext } from './export-context.js';
import type { WrittenFile } from './schema.js';
import { exportKeys, listWorkingKeys } from './sections/keys.js';
import { exportPolicy } from './sections/policy.js';
import { exportModel, exportSso } from './sections/model-and-sso.js';
import { exportSecrets } from './sections/secrets.js';
import { exportSkills } from './sections/skill-export.js';
import { exportWebhooks } from './sections/webhooks.js';

export interface TenantExport {
  content: WrittenFile;
  folders: ReadonlyMap<string, Bundle>;
  documents: ReadonlyMap<string, Uint8Array>;
  /** The variables that the file names. */
  variables: string[];
  warnings: string[];
}

/** With `isInline`, skills' files are part of `content`. */
export async function exportTenant(client: Skillyard, isInline: boolean): Promise<TenantExport> {
  const exporting = new ExportContext(client, isInline);
  const [keys, secrets] = await Promise.all([listWorkingKeys(client), client.list('/v1/secrets')]);
  const content: WrittenFile = {
    policy: await exportPolicy(exporting, keys),
    ...(await exportSkills(exporting)),
    keys: exportKeys(keys),
    webhooks: await exportWebhooks(exporting),
    sso: await exportSso(exporting),
    model: await exportModel(exporting, secrets),
    secrets: exportSecrets(exporting, secrets),
  };
  const { folders, documents, variables, warnings } = exporting;
  return { content, folders, documents, variables: [...variables.taken], warnings };
}

export function formatTenantFile(content: WrittenFile): string {
  const document = new Document(content, { aliasDuplicateObjects: false });
  visit(document, {
    Map(_, map) {
      map.flow = map.items.length === 1 && typeof map.get('env') === 'string';
    },
    Seq(_, list) {
      list.flow = list.items.every((item) => item instanceof Scalar);
    },
    // The reader mends these characters where a line starts with them, as an editor's mistakes.
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && /[\u00a0\ufeff\r]/.test(scalar.value))
        scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, blockQuote: 'literal' });
}
