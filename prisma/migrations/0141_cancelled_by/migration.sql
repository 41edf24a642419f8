-- The actor who first asked for the call, or for a call above it, to be cancelled.
ALTER TABLE calls ADD cancelled_by text;
