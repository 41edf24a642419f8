-- The entry that a feed was told to start at, so that a tenant file can tell a new start from the same one.
ALTER TABLE webhooks ADD from_seq bigint;
