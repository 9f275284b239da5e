import { PawlError, printable } from '@pawl/protocol';

export interface Outage {
  /** For the header. */
  readonly word: string;
  readonly title: string;
  readonly detail: string;
}

/** Why the overview cannot be had. Each cause has its own remedy. */
export function outageOf(error: Error): Outage {
  if (!(error instanceof PawlError))
    return {
      word: 'Reconnecting',
      title: 'The node does not answer',
      detail: 'The page connects by itself once the node runs.',
    };
  if (error.code === 'not_found')
    return {
      word: 'Inspector off',
      title: 'The node runs without its inspector',
      detail: 'Start it with --inspect, and the page connects by itself.',
    };
  const isRefused = error.code === 'forbidden';
  return {
    word: isRefused ? 'Refused' : 'Reconnecting',
    title: isRefused ? 'The node refuses this page' : 'The node cannot answer now',
    detail: `It says: ${printable(error.detail)}.`,
  };
}
