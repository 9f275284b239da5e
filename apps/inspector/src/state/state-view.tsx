import type { ReactNode } from 'react';
import type { TabProps } from '../frame/chain-frame';
import { KeyList } from './key-list';
import { KeyPage } from './key-page';

export function StateView({ chain, params }: TabProps<'state'>): ReactNode {
  const { key } = params;
  return key === undefined ? (
    <KeyList chain={chain} params={params} />
  ) : (
    <KeyPage key={key} chain={chain} params={params} name={key} />
  );
}
