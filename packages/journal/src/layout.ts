/** The names in a data directory. Part of the disk format. */
export const Layout = {
  format: 'FORMAT',
  /** Written first and renamed to `format` last, so that a crash during the first start is told from damage. */
  creating: 'FORMAT.creating',
  lock: 'lock',
  highWater: 'high-water',
  store: 'journal',
  archive: 'archive',
  /** With a time after it, keeps what was cut off as unfinished. */
  unfinished: 'unfinished',
  /** What a mirror has caught its operator at. */
  evidence: 'evidence',
  /** Says why the journal may be behind what was signed. */
  readOnly: 'READ-ONLY',
  // Each of these is there while its task has begun and not ended.
  rebuilding: 'rebuilding',
  repairing: 'repairing',
  restoring: 'restoring',
} as const;
