export * from './skillyard.js';
export type { Argument, Input, Item, JsonPath, ListPath, Reply, Schemas, UrlInput } from './routes.js';
export { ifUnchanged, unchecked, type Versioned } from './typed-client.js';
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
