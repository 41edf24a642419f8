import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** A Python that has a file's packages: by default the validator, schemathesis and FastAPI. The first use installs them. */
export function pythonWithPackages(requirements = 'tests/openapi/requirements.txt') {
  const folder = resolve(
    `node_modules/.cache/python-${hash('sha256', readFileSync(requirements)).slice(0, 12)}`,
  );
  const python = `${folder}/bin/python`;
  if (!existsSync(`${folder}/installed`)) {
    execFileSync('python3', ['-m', 'venv', folder]);
    // uv installs in seconds what takes pip a minute.
    execFileSync(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', 'uv==0.13.15']);
    execFileSync(python, ['-m', 'uv', 'pip', 'install', '--quiet', '--system-certs', '-r', requirements]);
    writeFileSync(`${folder}/installed`, '');
  }
  return python;
}
