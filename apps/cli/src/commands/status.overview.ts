import type { ActorStatus, Head, NodeStatus } from '@pawl/protocol';
import { printLine, printTable } from '../output';
import { findingsOf, findingsOfActor, SEVERITIES, type Finding } from './status.trouble';

const MAX_CAUSE_LENGTH = 100;

type NodeFacts = Partial<Pick<NodeStatus, 'readOnly' | 'cluster' | 'objectStore'>>;

/** One line for each chain, with the worst first. */
export function printOverview(
  chains: NodeStatus['chains'],
  actors: readonly ActorStatus[],
  node: NodeFacts = {},
): void {
  const actorsOf = new Map<string | null, ActorStatus[]>(chains.map(({ name }) => [name, []]));
  const ofNode: ActorStatus[] = [];
  for (const actor of actors) (actorsOf.get(actor.chain) ?? ofNode).push(actor);
  const nodeFindings = ofNode.flatMap(findingsOfActor);
  const rows = chains
    .map((chain) => ({ ...chain, findings: findingsOf(chain, actorsOf.get(chain.name) ?? []) }))
    .sort((a, b) => rankOf(a.findings) - rankOf(b.findings));

  if (nodeFindings.length > 0) printLine('');
  for (const { summary, cause } of nodeFindings) printLine(cause ? `${summary}: ${cause}` : summary);
  printLine('');
  printTable([
    ['CHAIN', 'KIND', 'TXS', 'UNSAFE', 'SAFE', 'FINALIZED', 'STATE'],
    ...rows.map(({ name, kind, mirrored, size, heads, findings }) => [
      name,
      mirrored ? 'mirrored' : kind,
      size,
      formatHeads(heads.crossUnsafe, heads.localUnsafe),
      formatHeads(heads.crossSafe, heads.localSafe),
      formatHeads(heads.crossFinalized, heads.localFinalized),
      describe(findings),
    ]),
  ]);

  // The first lines may have scrolled out of sight.
  const troubled = rows.filter(({ findings }) => findings.some(({ severity }) => severity !== 'note')).length;
  const { readOnly, cluster, objectStore } = node;
  const ofItsOwn =
    nodeFindings.length > 0 || cluster?.trouble || objectStore?.trouble || (readOnly && !cluster);
  const also = ofItsOwn ? ' The node itself has trouble, which is at the top.' : '';
  printLine('');
  printLine(`${chains.length} chains are visible, ${troubled || 'none'} in trouble.${also}`);
  if (cluster && cluster.role !== 'leader')
    printLine(`Most trouble shows only on the leader: add --url ${cluster.leader ?? 'LEADER'}.`);
  printLine('To see one chain in full, add --chain NAME. To see them all, add --full.');
}

export function formatHeads(cross: Head | null, local: Head | null): string {
  const shown = String(cross?.number ?? '-');
  return local && local.number !== cross?.number ? `${shown} (local ${local.number})` : shown;
}

function rankOf([worst]: readonly Finding[]): number {
  return worst ? SEVERITIES.indexOf(worst.severity) : SEVERITIES.length;
}

/** Names every finding, and gives the start of the first cause. */
function describe(findings: readonly Finding[]): string {
  const explained = findings.find(({ cause }) => cause);
  const parts = findings.map((finding) =>
    finding === explained ? `${finding.summary}: ${shorten(finding.cause ?? '')}` : finding.summary,
  );
  return parts.join('; ') || 'ok';
}

function shorten(text: string): string {
  const characters = [...text.replace(/\s+/g, ' ')];
  return characters.slice(0, MAX_CAUSE_LENGTH).join('') + (characters.length > MAX_CAUSE_LENGTH ? '…' : '');
}
