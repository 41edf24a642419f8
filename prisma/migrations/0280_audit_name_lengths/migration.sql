-- Sealing adds an entry to the indexes on actor and action, whose rows hold at most about 2,700 bytes.
ALTER TABLE audit_entries ADD CONSTRAINT audit_names_fit
  CHECK (octet_length(actor) <= 2000 AND octet_length(action) <= 2000) NOT VALID;
