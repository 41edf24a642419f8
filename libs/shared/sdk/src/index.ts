export * from './skillyard.js';
export { SkillyardError, Transport, type ClientOptions, type RequestOptions } from './transport.js';
export type {
  Artifact,
  AuditEntry,
  Call,
  CallEvent,
  CallStatus,
  Page,
  Tier,
  ToolListing,
} from '#shared/contracts';
