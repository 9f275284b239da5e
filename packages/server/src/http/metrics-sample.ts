import type { Node } from '@pawl/node';
import type { ActorStatus, ClusterStatus, NodeStatus } from '@pawl/protocol';
import { Counter, Gauge, Registry } from 'prom-client';
import type { Capacity } from '../backpressure/capacity';

type Sample = readonly [labels: Record<string, string>, value: number];

const HEALTHS: readonly ActorStatus['health'][] = ['running', 'restarting', 'failed', 'stopped'];
const ROLES: readonly ClusterStatus['role'][] = ['leader', 'standby', 'replica'];

/** The node's present state as metrics. docs/metrics.md explains each. */
export function sampleNode(node: Node, capacity: Capacity): Registry {
  const registry = new Registry();
  function add(name: string, help: string, samples: readonly Sample[]): void {
    const options = {
      name,
      help,
      labelNames: Object.keys(samples[0]?.[0] ?? { chain: '' }),
      registers: [registry],
    };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }

  const { version, readOnly, watermarks, chains, actors, cluster, objectStore } = node.status();
  add('pawl_info', 'The version, as a label.', [[{ version }, 1]]);
  add('pawl_read_only', '1 if the node takes no transactions.', [[{}, Number(readOnly)]]);
  add('pawl_journal_high_watermark', 'The last offset handed out.', [[{}, watermarks.high]]);
  add('pawl_journal_low_watermark', 'The last offset that is durable.', [[{}, watermarks.low]]);

  if (cluster) {
    const roles = ROLES.map((role): Sample => [{ role }, Number(cluster.role === role)]);
    add('pawl_cluster_role', '1 for the role that the node has.', roles);
    add(
      'pawl_cluster_leader',
      "1 for the leader's URL.",
      cluster.leader ? [[{ url: cluster.leader }, 1]] : [],
    );
    add('pawl_cluster_lag_events', 'Committed events that the node lacks.', [[{}, cluster.lag]]);
    add('pawl_cluster_tail_bytes', 'How much of the journal etcd holds.', [[{}, cluster.tailBytes]]);
    add('pawl_cluster_members', 'Nodes that hold a lease.', [[{}, cluster.members.length]]);
    add('pawl_cluster_trouble', '1 while the node waits out a fault.', [
      [{}, Number(cluster.trouble !== null)],
    ]);
  }

  add(
    'pawl_object_store_failing',
    '1 while the object store is down or wrong.',
    objectStore ? [[{}, Number(objectStore.trouble !== null)]] : [],
  );
  add(
    'pawl_upload_pending_files',
    'Archive files that have yet to be uploaded.',
    objectStore?.pending.map(({ chain, files }) => [{ chain }, files]) ?? [],
  );
  add(
    'pawl_archive_local_bytes',
    "The size of the archive files on the node's disk.",
    objectStore ? [[{}, objectStore.localBytes]] : [],
  );

  const sequenced = chains.filter(({ kind }) => kind === 'sequenced');
  const progress = sequenced.flatMap(({ name: chain }) =>
    Object.entries(node.chain(chain).progress()).map(([level, end]): Sample => [{ chain, level }, end]),
  );
  const perChain = (
    name: string,
    help: string,
    value: (chain: NodeStatus['chains'][number]) => number,
  ): void =>
    add(
      name,
      help,
      sequenced.map((chain) => [{ chain: chain.name }, value(chain)]),
    );
  add('pawl_chain_txs', 'Transactions that have reached each level.', progress);
  perChain('pawl_chain_archived_txs', 'Transactions moved to archive files.', (chain) => chain.archivedTo);
  perChain('pawl_chain_paused', '1 while the chain is paused.', (chain) => Number(chain.paused));
  perChain(
    'pawl_chain_ahead_of_clock_seconds',
    "How far the chain's signed time is ahead of the node's clock.",
    ({ aheadOfClockMs = 0 }) => aheadOfClockMs / 1000,
  );
  add(
    'pawl_chain_state_root_block',
    'The newest block that has a state root.',
    sequenced.flatMap(({ name: chain }): Sample[] => {
      const root = node.chain(chain).newestRoot();
      return root ? [[{ chain }, root.block]] : [];
    }),
  );
  add(
    'pawl_chain_witnessed_size',
    'The size of each log that has a quorum of cosignatures.',
    sequenced.flatMap(({ name: chain, witnessed }) =>
      witnessed
        ? (['txs', 'blocks'] as const).map((log): Sample => [{ chain, log }, witnessed[log] ?? 0])
        : [],
    ),
  );
  add(
    'pawl_chain_witness_trouble',
    "1 while one of the chain's witnesses does not cosign.",
    sequenced.flatMap(({ name: chain, witnessed }) =>
      (witnessed?.witnesses ?? []).map(({ name, trouble }): Sample => [
        { chain, witness: name },
        Number(trouble !== null),
      ]),
    ),
  );
  const mirrors = chains.flatMap(({ name: chain, mirror }) => (mirror ? [{ chain, ...mirror }] : []));
  add(
    'pawl_mirror_halted',
    '1 once a mirror has caught its operator.',
    mirrors.map(({ chain, halted }) => [{ chain }, Number(halted !== null)]),
  );
  add(
    'pawl_mirror_source_trouble',
    "1 while one of a mirror's sources fails or lies.",
    mirrors.flatMap(({ chain, sources }) =>
      sources.map(({ url, trouble }): Sample => [{ chain, source: url }, Number(trouble !== null)]),
    ),
  );
  add(
    'pawl_mirror_excused_reverts',
    "Reverts since the node's start that stand although the app did not give them here.",
    mirrors.flatMap(({ chain, excused }) =>
      Object.entries(excused).map(([cause, count]): Sample => [{ chain, cause }, count]),
    ),
  );
  add('pawl_chain_head', 'The block number of each head.', chains.flatMap(headSamples));
  add(
    'pawl_chain_blocked',
    '1 while a message holds a cross head back.',
    chains.map(({ name, heads }) => [{ chain: name }, Number(heads.blocked !== null)]),
  );

  const labelsOf = ({ chain, actor }: ActorStatus): Sample[0] => ({ chain: chain ?? '', actor });
  const perActor = (name: string, help: string, value: (actor: ActorStatus) => number): void =>
    add(
      name,
      help,
      actors.map((actor) => [labelsOf(actor), value(actor)]),
    );
  const healths = actors.flatMap((actor) =>
    HEALTHS.map((health): Sample => [{ ...labelsOf(actor), health }, Number(actor.health === health)]),
  );
  add('pawl_actor_health', '1 for the health that the actor has now.', healths);
  perActor('pawl_actor_trouble', '1 while the actor has an error in the status.', ({ error }) =>
    Number(error !== null),
  );
  perActor('pawl_actor_mailbox_messages', 'Messages in the mailbox.', ({ mailbox }) => mailbox.messages);
  perActor('pawl_actor_mailbox_bytes', 'Bytes in the mailbox.', ({ mailbox }) => mailbox.bytes);
  perActor('pawl_actor_lag', 'How far the actor is behind its input.', ({ lag }) => lag);
  perActor('pawl_actor_restarts_total', 'Restarts after a fault.', ({ restarts }) => restarts);
  const lagOf = (kind: string, unit = 1): Sample[] =>
    actors
      .filter(({ actor }) => actor === kind)
      .map(({ chain, lag }) => [{ chain: chain ?? '' }, lag * unit]);
  add('pawl_mempool_held_txs', 'Transactions that wait for a lower nonce.', lagOf('mempool'));
  add('pawl_timers_late_seconds', 'How long ago the first timer was due.', lagOf('timers', 0.001));
  add('pawl_inbox_lag_blocks', 'Blocks of source chains that the inbox has yet to read.', lagOf('inbox'));

  const budgets = Object.entries(capacity);
  add('pawl_open_streams', 'Open event streams.', [[{}, capacity.streams.used]]);
  add(
    'pawl_capacity_used',
    'What is held of each limit.',
    budgets.map(([resource, { used }]) => [{ resource }, used]),
  );
  add(
    'pawl_capacity_limit',
    'Each limit.',
    budgets.map(([resource, { limit }]) => [{ resource }, limit]),
  );
  return registry;
}

function headSamples({ name: chain, heads }: NodeStatus['chains'][number]): Sample[] {
  return Object.entries(heads).flatMap(([head, value]): Sample[] =>
    value && 'number' in value ? [[{ chain, head }, value.number]] : [],
  );
}
