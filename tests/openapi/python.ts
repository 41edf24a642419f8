import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

const REQUIREMENTS = 'tests/openapi/requirements.txt';

/** A Python that has the validator, schemathesis and FastAPI. The first use installs them. */
export function pythonWithPackages() {
  const folder = resolve(
    `node_modules/.cache/python-${hash('sha256', readFileSync(REQUIREMENTS)).slice(0, 12)}`,
  );
  const python = `${folder}/bin/python`;
  if (!existsSync(`${folder}/installed`)) {
    execFileSync('python3', ['-m', 'venv', folder]);
    execFileSync(python, [
      '-m',
      'pip',
      'install',
      '--quiet',
      '--disable-pip-version-check',
      '-r',
      REQUIREMENTS,
    ]);
    writeFileSync(`${folder}/installed`, '');
  }
  return python;
}
