/** Each fault of a cluster's run, and its probability at each chance that it gets. */
export const CLUSTER_FAULTS = {
  // At each step of a write to a member's disk, and at each read.
  'power loss in a write': 0.001,
  'kill in a write': 0.001,
  'slow write': 0.02,
  'slow read': 0.01,
  // At each tick of the storm. The leader is the likeliest victim.
  'power loss': 0.03,
  kill: 0.03,
  'clean stop': 0.04,
  pause: 0.05,
  partition: 0.05,
  'lease expired': 0.06,
  'store outage': 0.015,
  'disk lost': 0.03,
  'disk hangs': 0.03,
  transfer: 0.15,
  'object store down': 0.04,
  'object changed': 0.3,
  // At each request to the object store, and at each step of an upload.
  'slow object store': 0.05,
  'kill in an upload': 0.2,
  'upload garbled': 0.3,
  // At each call to the store or a peer.
  'request lost': 0.004,
  'request late': 0.004,
  'answer lost': 0.008,
  // At each stage of a transfer.
  'chosen member killed': 0.15,
  // At each campaign, and each claim of an offered lead.
  'campaign held up for a term': 0.1,
} as const;

export const CLUSTER_PATHS = [
  'leader changed',
  'leader deposed',
  'lead transferred',
  'commits held for a transfer',
  'lead kept after an offer',
  'lease given up for a hung disk',
  'two members believe that they lead',
  'write fenced off',
  'write stored, and its answer lost',
  'commit in several parts',
  'tail trimmed',
  'caught up from a peer',
  "loaded a peer's backup",
  'timers and deliveries counted',
  'state proved',
  'SegmentArchived',
  'archive file removed',
  'object read',
  'duplicate answered',
  'refused: overloaded',
] as const;
