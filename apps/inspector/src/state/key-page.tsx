import { printable, type StateValue } from '@pawl/protocol';
import type { ReactNode } from 'react';
import type { TabProps } from '../frame/chain-frame';
import { LIVE, useAnswer } from '../node/use-loaded';
import { JsonTree, TakeJson } from '../parts/json-tree';
import { NumberLink } from '../parts/links';
import { Empty, Heading, Panel, Pending } from '../parts/panel';
import { Copy } from '../parts/take-away';
import { linkTo } from '../routing/views';
import { Folders } from './folders';
import { KeyHistory } from './key-history';
import { KeyProof } from './key-proof';

export function KeyPage({ chain, params, name }: TabProps<'state'> & { readonly name: string }): ReactNode {
  const { value: current, error } = useAnswer('value', { chain: chain.name, key: name }, LIVE);
  return (
    <>
      <Heading
        title={printable(name)}
        within={{ name: chain.name, link: linkTo('state', { chain: chain.name }) }}
        isHidden
      />
      <div className="heading">
        <Folders chain={chain.name} path={name} />
        <Copy what="the key" text={() => name} />
      </div>
      <div className="pair">
        <Panel title="Value now" aside={current && <ValueFacts chain={chain.name} current={current} />}>
          {!current && <Pending error={error} part="The value" />}
          {current &&
            (current.value === null ? (
              <Empty title="The key is absent" />
            ) : (
              <JsonTree value={current.value} depth={2} />
            ))}
        </Panel>
        <KeyProof chain={chain} name={name} current={current} />
      </div>
      <KeyHistory chain={chain.name} params={params} name={name} current={current} />
    </>
  );
}

function ValueFacts({
  chain,
  current: { value, executedTo },
}: {
  readonly chain: string;
  readonly current: StateValue;
}): ReactNode {
  return (
    <>
      {executedTo > 0 && (
        <span>
          as of <NumberLink chain={chain} kind="tx" number={executedTo - 1} isNamed />
        </span>
      )}
      {value !== null && <TakeJson what="the value" file="value.json" value={value} />}
    </>
  );
}
