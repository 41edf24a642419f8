CREATE INDEX audit_by_actor ON audit_entries (tenant_id, actor, seq) WHERE seq IS NOT NULL;
