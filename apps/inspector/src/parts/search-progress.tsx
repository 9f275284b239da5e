import type { ReactNode } from 'react';
import type { Search } from '../node/use-search';
import { Failure } from './panel';

interface ProgressProps {
  readonly search: Search<unknown>;
  /** How far it has come. */
  readonly children: ReactNode;
}

/** Says that a search is not over, and lets one that has paused go on. */
export function SearchProgress({ search: { progress, error, again }, children }: ProgressProps): ReactNode {
  if (error) return <Failure error={error} part="The rest" />;
  if (progress === 'done') return null;
  return (
    <p className="footnote" aria-busy={progress === 'running'}>
      {progress === 'running' ? 'Searching… ' : 'The search has paused. '}
      {children}{' '}
      {progress === 'paused' && (
        <button className="small" onClick={again}>
          Search further
        </button>
      )}
    </p>
  );
}
