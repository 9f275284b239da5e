import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import type { TabProps } from '../frame/chain-frame';
import { LIVE, useAnswer } from '../node/use-loaded';
import { JsonPanel } from '../parts/json-panel';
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
        {current && current.value !== null ? (
          <JsonPanel title="Value now" what="the value" file="value.json" value={current.value} />
        ) : (
          <Panel title="Value now">
            {current ? <Empty title="The key is absent" /> : <Pending error={error} part="The value" />}
          </Panel>
        )}
        <KeyProof chain={chain} name={name} current={current} />
      </div>
      <KeyHistory chain={chain.name} params={params} name={name} current={current} />
    </>
  );
}
