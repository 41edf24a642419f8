/** The owner of a memory. `user` is empty for the tenant's own memory, which users do not see. */
export interface Owner {
  tenantId: string;
  user: string;
}

export function toOwner({ tenant, user }: { tenant: { id: string }; user: string | null }): Owner {
  return { tenantId: tenant.id, user: user ?? '' };
}
