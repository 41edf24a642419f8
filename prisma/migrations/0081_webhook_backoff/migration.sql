ALTER TABLE webhooks
  -- Set when the endpoint answers 410 Gone. Nothing is sent to it afterwards.
  ADD COLUMN disabled_at timestamptz(3),
  -- From the endpoint's Retry-After. Nothing is sent to it before then.
  ADD COLUMN paused_until timestamptz(3);
