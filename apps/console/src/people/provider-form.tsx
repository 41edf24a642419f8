import { useState, type ReactNode } from 'react';
import { unchecked, type Schemas, type Versioned } from '#shared/sdk';
import type { Sso, WithWarnings } from '#shared/contracts';
import { api } from '../api/client';
import { FieldError } from '../api/error-wording';
import { TIERS } from '../ui/badges';
import { DialogForm } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { PasswordInput, Select, TagsInput, TextInput } from '../ui/inputs';
import { useConflict } from '../ui/use-conflict';

export const ROLE_LABELS = { admin: 'Admins', reviewer: 'Reviewers', agent: 'Agents' } as const;
type Role = keyof typeof ROLE_LABELS;
export const ROLES = Object.keys(ROLE_LABELS) as Role[];

export function listGroups(sso: Sso | null, role: Role): string[] {
  return Object.entries(sso?.roles ?? {}).flatMap(([group, given]) => (given === role ? group : []));
}

function toRoles(groups: Record<Role, string[]>): Sso['roles'] {
  const pairs = ROLES.flatMap((role) => groups[role].map((group) => [group, role] as const));
  const [twice] = pairs.find(([group], index) => pairs.findIndex(([other]) => other === group) < index) ?? [];
  if (twice)
    throw new FieldError({ path: 'roles', message: `"${twice}" is listed twice, and a group has one role` });
  return Object.fromEntries(pairs);
}

export function ProviderForm({
  stored,
  close,
}: {
  stored: Versioned<Sso | null>;
  close: () => void;
}): ReactNode {
  const [base] = useState(stored);
  const sso = base.value;
  const { send, notice } = useConflict(base, (value) => value ?? null);
  const [groups, setGroups] = useState({
    admin: listGroups(sso, 'admin'),
    reviewer: listGroups(sso, 'reviewer'),
    agent: listGroups(sso, 'agent'),
  });
  const save = (fields: Fields): Promise<WithWarnings<Sso>> => {
    const body: Schemas['NewSso'] = {
      issuer: fields.text('issuer') ?? '',
      clientId: fields.text('clientId') ?? '',
      clientSecret: fields.text('clientSecret'),
      groupsClaim: fields.text('groupsClaim'),
      audience: fields.text('audience'),
      scopes: fields.list('scopes'),
      maxTier: unchecked(fields.text('maxTier')),
      roles: toRoles(groups),
    };
    return send((headers) => api.put('/v1/sso', { body, headers }));
  };
  return (
    <DialogForm label="Save" submit={save} describe={() => 'Single sign-on is set.'} close={close}>
      <TextInput name="issuer" label="Issuer" type="url" defaultValue={sso?.issuer} required data-autofocus />
      <TextInput name="clientId" label="Client id" defaultValue={sso?.clientId} required />
      <PasswordInput
        name="clientSecret"
        label="Client secret"
        autoComplete="new-password"
        placeholder={sso?.hasClientSecret ? 'Kept, unless the issuer or client changes' : 'None'}
      />
      {ROLES.map((role) => (
        <TagsInput
          key={role}
          label={ROLE_LABELS[role]}
          placeholder="A group or an email, then Enter"
          splitChars={[]}
          value={groups[role]}
          onChange={(names) => setGroups({ ...groups, [role]: names })}
        />
      ))}
      <Select
        name="maxTier"
        label="Highest tier for agents"
        placeholder="CONTROLLED"
        data={TIERS}
        defaultValue={sso?.maxTier}
        clearable
      />
      <TextInput
        name="groupsClaim"
        label="Groups claim"
        placeholder="groups"
        defaultValue={sso?.groupsClaim}
      />
      <TextInput
        name="scopes"
        label="Scopes"
        placeholder="email profile, and groups if the provider has it"
        defaultValue={sso?.scopes?.join(' ')}
      />
      <TextInput
        name="audience"
        label="Audience"
        description="The provider's JWTs for this audience then work as bearer tokens."
        defaultValue={sso?.audience}
      />
      {notice}
    </DialogForm>
  );
}
