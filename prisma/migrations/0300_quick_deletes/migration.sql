-- Deleting a key looks for its sub-agents' keys.
CREATE INDEX api_keys_by_parent ON api_keys (tenant_id, parent_id) WHERE parent_id IS NOT NULL;

-- A statement for each kind, so that a record is found by the primary key.
CREATE OR REPLACE FUNCTION forget_applied_item() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  CASE TG_ARGV[0]
    WHEN 'skill' THEN
      DELETE FROM applied_items WHERE tenant_id = OLD.tenant_id AND kind = 'skill' AND name = replace(OLD.name, '-', '_');
    WHEN 'secret' THEN
      DELETE FROM applied_items WHERE tenant_id = OLD.tenant_id AND kind = 'secret' AND name = OLD.name AND end_user = OLD.end_user;
    WHEN 'webhook' THEN
      DELETE FROM applied_items WHERE tenant_id = OLD.tenant_id AND kind = 'webhook' AND item_id = OLD.id::text;
    ELSE
      DELETE FROM applied_items WHERE tenant_id = OLD.tenant_id AND kind = TG_ARGV[0];
  END CASE;
  RETURN NULL;
END $$;
