export * from './skillyard.js';
export * from './transport.js';
export type { Artifact, AuditEntry, Call, CallEvent, CallStatus, Page, Tier, ToolListing } from '#contracts';
