import { printable, type Receipt } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { JsonTree } from '../parts/json-tree';
import { Badge, Facts } from '../parts/panel';
import { links } from '../route';

export function Outcome({ receipt: { outcome, code } }: { readonly receipt: Receipt }): ReactNode {
  return (
    <Badge tone={outcome === 'succeeded' ? 'good' : 'bad'}>{code ? `${outcome}: ${code}` : outcome}</Badge>
  );
}

export function ReceiptFacts({ receipt }: { readonly receipt: Receipt }): ReactNode {
  const { reason, gasUsed, output, logs, consumed } = receipt;
  const byTopic = logs.map(({ logIndex, topic, data }) => [`${logIndex} ${topic}`, data] as const);
  const sources = consumed.map(({ chain, block, logIndex }, i) => (
    <div key={i}>
      log {logIndex} in block {count(block)} of <a href={links.chain(chain)}>{chain}</a>
    </div>
  ));
  return (
    <Facts
      of={{
        ...(reason !== null && { reason: printable(reason) }),
        gas: count(gasUsed),
        output: <JsonTree value={output} />,
        logs: logs.length > 0 ? <JsonTree value={Object.fromEntries(byTopic)} /> : 'none',
        ...(sources.length > 0 && { consumed: sources }),
      }}
    />
  );
}
