import { printable, type Receipt } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { JsonTree } from '../parts/json-tree';
import { LongText } from '../parts/long-text';
import { Badge, Facts } from '../parts/panel';
import { ConsumedLog } from './consumed-log';

/** No hash covers a reason, so anything but the text of a revert is ignored. */
export function reasonOf({ outcome, reason }: Receipt): string | null {
  return outcome === 'reverted' && typeof reason === 'string' ? reason : null;
}

export function Outcome({ receipt: { outcome, code } }: { readonly receipt: Receipt }): ReactNode {
  return (
    <Badge tone={outcome === 'succeeded' ? 'good' : 'bad'}>
      {printable(code ? `${outcome}: ${code}` : outcome)}
    </Badge>
  );
}

export function ReceiptFacts({ receipt }: { readonly receipt: Receipt }): ReactNode {
  const { gasUsed, output, logs, consumed } = receipt;
  const reason = reasonOf(receipt);
  const byTopic = logs.map(({ logIndex, topic, data }) => [`${topic} (log ${logIndex})`, data] as const);
  const sources = consumed.map((source, i) => (
    <div key={i}>
      <ConsumedLog {...source} startsOpen={i === 0} />
    </div>
  ));
  return (
    <Facts
      of={{
        ...(reason !== null && { reason: <LongText text={reason} /> }),
        gas: count(gasUsed),
        output: <JsonTree value={output} />,
        logs: logs.length > 0 ? <JsonTree value={Object.fromEntries(byTopic)} /> : 'none',
        ...(sources.length > 0 && { consumed: sources }),
      }}
    />
  );
}
