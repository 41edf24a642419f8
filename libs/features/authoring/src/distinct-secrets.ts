import { Problem, type DeclaredSecret, type Skill } from '#shared/contracts';

const MAX_SECRETS = 100;

/** A secret that is named twice keeps its first declaration. Refuses a skill with too many. */
export function listDistinctSecrets({ name, secrets }: Skill): DeclaredSecret[] {
  const distinct = [...Map.groupBy(secrets, (secret) => secret.name).values()].flatMap(
    ([first]) => first ?? [],
  );
  if (distinct.length > MAX_SECRETS)
    throw new Problem('invalid_skill', `${name} has more than ${MAX_SECRETS} secrets.`);
  return distinct;
}
