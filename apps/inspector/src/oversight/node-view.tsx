import { printable, type WitnessStatus } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { useOverview } from '../node/overview';
import { OffsetLink } from '../parts/links';
import { Empty, Facts, Heading, Panel } from '../parts/panel';
import { Table } from '../parts/table';
import { Cluster } from './cluster';
import { Uploads } from './object-store';

export function NodeView(): ReactNode {
  const { version, watermarks, witness } = useOverview();
  const { high, low } = watermarks;
  return (
    <div className="page narrow">
      <Heading title="This node">
        <Facts
          of={{
            version,
            'durable up to': <OffsetLink offset={low} isNamed />,
            'events being written': count(high - low),
          }}
        />
      </Heading>
      <Cluster />
      <Uploads />
      {witness && <Cosigned {...witness} />}
    </div>
  );
}

function Cosigned({ verifierKey, logs }: WitnessStatus): ReactNode {
  return (
    <Panel title="As a witness">
      <Facts
        of={{
          key:
            verifierKey === null ? (
              'It does not cosign on this node now.'
            ) : (
              <code>{printable(verifierKey)}</code>
            ),
        }}
      />
      {logs.length === 0 && <Empty title="It has cosigned no log yet" />}
      <Table
        stacks
        rows={logs}
        keyOf={({ origin }) => origin}
        columns={[
          { title: 'Log', className: 'wraps', cell: ({ origin }) => printable(origin) },
          { title: 'Cosigned size', width: 110, className: 'number', cell: ({ size }) => count(size) },
          { title: 'Root', className: 'mono soft wraps', cell: ({ root }) => root },
        ]}
      />
    </Panel>
  );
}
