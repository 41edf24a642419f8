-- A row with an object_key has its bytes in S3.
ALTER TABLE blobs ADD object_key text;
CREATE INDEX blobs_by_object ON blobs (object_key) WHERE object_key IS NOT NULL;
ALTER TABLE skill_versions ADD object_key text;
-- A file with no content is the object_size bytes at object_start of its version's object.
ALTER TABLE skill_files ALTER content DROP NOT NULL, ADD object_start integer, ADD object_size integer;

-- Objects that no row refers to: uploads until their row is committed, and those whose row has gone.
-- They outlive their tenant, and are deleted from S3 when due.
CREATE TABLE loose_objects (
  key text PRIMARY KEY,
  due_at timestamptz(3) NOT NULL,
  is_upload boolean NOT NULL,
  is_being_deleted boolean NOT NULL DEFAULT false
);
CREATE INDEX ON loose_objects (due_at);
GRANT SELECT, INSERT, UPDATE, DELETE ON loose_objects TO skillyard_system;

-- A trigger, so that every way of deleting a row, cascades included, reaches its object.
CREATE FUNCTION track_object() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  IF NEW.object_key IS NOT NULL THEN
    DELETE FROM loose_objects WHERE key = NEW.object_key AND NOT is_being_deleted;
    IF NOT FOUND THEN RAISE 'The upload of % took so long that it was given up.', NEW.object_key; END IF;
  END IF;
  IF OLD.object_key IS NOT NULL THEN
    INSERT INTO loose_objects (key, due_at, is_upload) VALUES (OLD.object_key, date_trunc('second', now()), false);
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER object_added AFTER INSERT ON blobs
  FOR EACH ROW WHEN (NEW.object_key IS NOT NULL) EXECUTE FUNCTION track_object();
CREATE TRIGGER object_replaced AFTER UPDATE OF object_key ON blobs
  FOR EACH ROW WHEN (NEW.object_key IS DISTINCT FROM OLD.object_key) EXECUTE FUNCTION track_object();
CREATE TRIGGER object_removed AFTER DELETE ON blobs
  FOR EACH ROW WHEN (OLD.object_key IS NOT NULL) EXECUTE FUNCTION track_object();
CREATE TRIGGER object_added AFTER INSERT ON skill_versions
  FOR EACH ROW WHEN (NEW.object_key IS NOT NULL) EXECUTE FUNCTION track_object();
CREATE TRIGGER object_removed AFTER DELETE ON skill_versions
  FOR EACH ROW WHEN (OLD.object_key IS NOT NULL) EXECUTE FUNCTION track_object();
