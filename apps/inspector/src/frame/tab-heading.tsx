import type { ReactNode } from 'react';
import { Heading } from '../parts/panel';
import { linkTo } from '../routing/views';

export function TabHeading({
  chain,
  title,
  children,
}: {
  readonly chain: string;
  readonly title: string;
  readonly children?: ReactNode;
}): ReactNode {
  return (
    <Heading title={title} within={{ name: chain, link: linkTo('chains', { chain }) }}>
      {children}
    </Heading>
  );
}
