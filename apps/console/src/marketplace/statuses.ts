/** A submission's statuses, in the order of its life. */
export const SUBMISSION_STATUSES = [
  { value: 'submitted', label: 'Waiting', color: 'orange' },
  { value: 'approved', label: 'Approved', color: 'teal' },
  { value: 'rejected', label: 'Rejected', color: 'red' },
  { value: 'quarantined', label: 'Withdrawn', color: 'red' },
];
