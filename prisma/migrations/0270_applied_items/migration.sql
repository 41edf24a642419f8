-- What `skillyard apply` made, which is all that `--prune` may remove. A row is written before its item is made.
CREATE TABLE applied_items (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  kind text NOT NULL,
  name text NOT NULL,
  end_user text NOT NULL,
  -- Of a key or webhook, whose names are not unique. Empty for other kinds, and until the item is complete.
  item_id text NOT NULL,
  created_by text NOT NULL,
  created_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, kind, name, end_user, item_id)
);
CALL isolate_by_tenant('applied_items');

-- However an item is deleted, its row goes too, so that a later item of the same name does not count as applied.
CREATE FUNCTION forget_applied_item() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM applied_items WHERE tenant_id = OLD.tenant_id AND kind = TG_ARGV[0] AND CASE kind
    WHEN 'skill' THEN name = replace(to_jsonb(OLD) ->> 'name', '-', '_')
    WHEN 'secret' THEN name = to_jsonb(OLD) ->> 'name' AND end_user = to_jsonb(OLD) ->> 'end_user'
    WHEN 'webhook' THEN item_id = to_jsonb(OLD) ->> 'id'
    ELSE true END;
  RETURN NULL;
END $$;

CREATE TRIGGER forget_applied AFTER DELETE ON skills FOR EACH ROW EXECUTE FUNCTION forget_applied_item('skill');
CREATE TRIGGER forget_applied AFTER DELETE ON secrets FOR EACH ROW EXECUTE FUNCTION forget_applied_item('secret');
CREATE TRIGGER forget_applied AFTER DELETE ON webhooks FOR EACH ROW EXECUTE FUNCTION forget_applied_item('webhook');
CREATE TRIGGER forget_applied AFTER DELETE ON models FOR EACH ROW EXECUTE FUNCTION forget_applied_item('model');
CREATE TRIGGER forget_applied AFTER DELETE ON sso_providers FOR EACH ROW EXECUTE FUNCTION forget_applied_item('sso');
