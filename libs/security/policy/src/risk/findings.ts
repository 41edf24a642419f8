import { posix } from 'node:path';
import { revealHidden, parseUrl, type Risk } from '#shared/contracts';

export interface RiskFinding {
  level: 'medium' | 'high';
  reason: string;
}

export const medium = (reason: string): RiskFinding => ({ level: 'medium', reason });
export const high = (reason: string): RiskFinding => ({ level: 'high', reason });

const MAX_REASONS = 10;
const MAX_REASON_CHARS = 200;

export function summarizeRisk(findings: RiskFinding[]): Risk {
  const worstFirst = findings.toSorted((a, b) => Number(b.level === 'high') - Number(a.level === 'high'));
  const reasons = new Set(
    worstFirst.map(({ reason }) => revealHidden(reason.slice(0, MAX_REASON_CHARS).toWellFormed())),
  );
  return { level: worstFirst[0]?.level ?? 'low', reasons: [...reasons].slice(0, MAX_REASONS) };
}

export const WORKSPACE = '/data';

const DISPOSABLE =
  /^\/(var\/)?tmp(\/|$)|\/(tmp|temp|node_modules|__pycache__|\.\w*_?cache)(\/|$)|(\.(tmp|temp|pyc|bak|swp)|~)$/;
const CREDENTIALS =
  /(^|\/)(\.ssh|\.aws|\.gnupg|\.netrc|\.env(\.\w+)?|id_(rsa|ed25519)|credentials(\.json)?|shadow)(\/|$)/;
const RUN_LATER =
  /(^|\/)(\.bashrc|\.profile|\.bash_profile|authorized_keys|sitecustomize\.py|\.git\/hooks)(\/|$)/;

/** Temporary files and caches, whose loss costs nothing. A path that the shell works out could be anything. */
export function isDisposable(path: string, folder = WORKSPACE): boolean {
  return !/^~|[$`]/.test(path) && DISPOSABLE.test(posix.resolve(folder, path));
}

export function assessRead(path: string): RiskFinding[] {
  return CREDENTIALS.test(path) ? [medium(`Touches ${path}, which may hold credentials.`)] : [];
}

export function assessWrite(path: string): RiskFinding[] {
  if (RUN_LATER.test(path)) return [high(`Writes ${path}, which other programs run or trust.`)];
  if (/^\/dev\/(sd|nvme|vd|mem)/.test(path)) return [high(`Writes to the device ${path}.`)];
  return assessRead(path);
}

export function assessRequest(method: string, url: string): RiskFinding[] {
  const host = parseUrl(url)?.hostname ?? url;
  const verb = method.toUpperCase();
  const findings = /^[\d.]+$|^\[|^localhost$|\.(internal|local)$/.test(host)
    ? [medium(`Contacts ${host}, a bare address or internal name.`)]
    : [];
  if (verb === 'DELETE') findings.push(high(`Sends DELETE to ${host}.`));
  else if (!['GET', 'HEAD', 'OPTIONS'].includes(verb))
    findings.push(medium(`Sends ${verb} to ${host}, which may change something there.`));
  return findings;
}
