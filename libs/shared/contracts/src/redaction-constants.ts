export const REDACTED = '[redacted]';
export const REDACTED_NOTE = `The policy has masked parts of this call as ${REDACTED}.`;

export const DETECTORS = ['email', 'card', 'phone', 'ssn'] as const;
export type Detector = (typeof DETECTORS)[number];
