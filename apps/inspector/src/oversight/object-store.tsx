import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { bytes, counted } from '../format';
import { useOverview } from '../node/overview';
import { ActorTrouble } from '../parts/troubles';
import { Facts, Notice, Panel } from '../parts/panel';
import { linkTo } from '../routing/views';

/** Why uploads wait, if they do. */
export function StoreTrouble(): ReactNode {
  const trouble = useOverview().objectStore?.trouble;
  if (!trouble) return <ActorTrouble address="uploader" />;
  return (
    <Notice tone="warn" title="The object store has trouble">
      {printable(trouble)}
    </Notice>
  );
}

export function Uploads(): ReactNode {
  const { objectStore, chains, stopped } = useOverview();
  if (!objectStore)
    return (
      <Panel title="Uploads">
        <p className="soft">
          {stopped
            ? 'A stopped node uploads nothing.'
            : 'The config has no objectStore, so nothing is uploaded.'}{' '}
          Each chain lists its <a href={linkTo('archive')}>archive files</a>.
        </p>
      </Panel>
    );
  const { url, localBytes, pending } = objectStore;
  const waiting = pending
    .filter(({ files }) => files > 0)
    .map(({ chain, files }) => {
      const text = `${counted(files, 'file')} of ${chain}`;
      return (
        <div key={chain}>
          {chains.some(({ name }) => name === chain) ? (
            <a href={linkTo('archive', { chain })}>{text}</a>
          ) : (
            text
          )}
        </div>
      );
    });
  return (
    <Panel title="Uploads" aside={<a href={linkTo('archive')}>Archive files</a>}>
      <StoreTrouble />
      <Facts
        of={{
          store: <code>{printable(url)}</code>,
          'on this disk': bytes(localBytes),
          'waiting for upload': waiting.length > 0 ? waiting : 'nothing',
        }}
      />
    </Panel>
  );
}
