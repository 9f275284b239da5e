// What etcd's errors mean, in words that tell an operator what to do.
import { rootMessage } from '@pawl/journal';
import { CompactionDeniedError, DeniedError, NoSpaceError, StoreError } from '../errors';

const DENIAL = /authentication|permission denied|user name is empty/;

const NO_SPACE =
  'etcd is out of space (alarm NOSPACE), so the cluster takes no writes. Compact and defragment etcd, or raise ' +
  'its --quota-backend-bytes, and then run `etcdctl alarm disarm`. docs/cluster.md has the steps';

const NO_COMPACTION =
  'etcd does not let this user compact (permission denied), so the tail cannot be trimmed, and writes stop ' +
  'when it is full. Give the user the root role: `etcdctl user grant-role USER root`';

export function explainCompaction(error: unknown, url: string): StoreError {
  const isDenied = rootMessage(error).includes('permission denied');
  return isDenied ? new CompactionDeniedError(NO_COMPACTION) : explain(error, url);
}

export function explain(error: unknown, url: string): StoreError {
  const cause = plainMessage(error);
  const message = `etcd at ${url}: ${cause}`;
  if (cause.includes('database space exceeded')) return new NoSpaceError(NO_SPACE);
  return DENIAL.test(cause)
    ? new DeniedError(
        `${message}. Check cluster.username and its password, and that its role may write /pawl/`,
      )
    : new StoreError(message);
}

function plainMessage(error: unknown): string {
  const message = rootMessage(error);
  if (message.includes('DEADLINE_EXCEEDED')) return 'no answer in time';
  return message.replace(
    /^\d+ [A-Z_]+: (No connection established\. Last error: )?(Error: )?|\.? Resolution note:.*/gs,
    '',
  );
}
