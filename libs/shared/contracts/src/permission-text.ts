const WORDS = new Map([
  ['network', 'internet access'],
  ['code_execution', 'running code'],
  ['filesystem', 'workspace files'],
  ['scheduling', 'running on a schedule'],
  ['tools', 'calling other tools'],
  ['host:', 'the host *'],
  ['tcp:', 'TCP connections to *'],
  ['secret:', 'the secret *'],
  ['tier:', 'another tier for *'],
  ['unasked:', 'less approval for *'],
  ['cooldown:', 'a shorter cooldown for *'],
  ['available:', 'the use of *, which was unavailable'],
  ['calls_per_hour:', '* calls an hour'],
  ['cron:', 'a schedule for *'],
  ['packages:', 'packages from *'],
]);

/** The `added` or `removed` of `PermissionChanges`, such as `tier:order`, in a person's words. */
export function describePermissions(permissions: string[]): string {
  const phrases = permissions.map((permission) => {
    const kind = /^[^:]*:?/.exec(permission)?.[0] ?? '';
    const named = permission.slice(kind.length);
    const subject = kind === 'secret:' ? named.replace('@', ' for the host ') : named;
    return WORDS.get(kind)?.replace('*', () => subject) ?? permission;
  });
  return phrases.join(', ');
}
