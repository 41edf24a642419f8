// npm run check:openapi -- FILE... [--optional]
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { checkDocument } from './check.js';

const TARGET = 0.99;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { optional: { type: 'boolean' } },
});
if (positionals.length === 0) {
  console.error(
    'Name OpenAPI or Swagger documents. With --optional, calls have their optional arguments too.',
  );
  process.exit(2);
}
for (const file of positionals) {
  const { operations, valid, share, faults } = await checkDocument(readFileSync(file), {
    withOptional: values.optional,
  });
  for (const [id, fault] of Object.entries(faults)) console.log(`  ${id}: ${fault}`);
  console.log(`${file}: ${valid} of ${operations} requests are valid (${(100 * share).toFixed(1)}%)`);
  if (share < TARGET) process.exitCode = 1;
}
