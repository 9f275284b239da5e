import { DEFINITIONS } from '@pawl/actors';
import type { ChartState } from '@pawl/protocol';
import { eventTypesOf, type Table } from '@pawl/runtime';
import type { AnyStateMachine } from 'xstate';
import { chartOf } from './chart';

const INTRODUCTION = `# Statecharts

Every actor is an XState machine, and so is a [cluster's member](#member). On a [mirror](mirrors.md), most actors run [one machine](#copying) in place of their own. These charts are generated from the machines' definitions by
\`npm run statecharts\`, so edit the machine and not this page. [The inspector](inspector.md) draws the same charts, live.

An arrow is labelled with its message, then its guard in brackets. One with only a guard is taken as soon as that
holds, and \`always\` as soon as no other is. \`…\` is a guard with no name. \`name()\` is I/O that runs while its state is
active, and ends in \`done\` or \`error\`. An \`error\` with no arrow crashes the actor, which is
[restarted from its events](runtime.md#crashes).
`;

/** The text of docs/statecharts.md. `others` are machines that are not in the list of actors. */
export function statechartsPage(...others: readonly AnyStateMachine[]): string {
  const byKind = DEFINITIONS.toSorted((a, b) => (a.model.kind < b.model.kind ? -1 : 1));
  const onMirrors = new Set(DEFINITIONS.flatMap(({ mirror }) => mirror?.machine ?? []));
  return [
    INTRODUCTION,
    ...byKind.map(({ model, machine }) => section(chartOf(machine), eventTypesOf(model), model.tables)),
    ...[...onMirrors, ...others].map((machine) => section(chartOf(machine), [])),
  ].join('\n');
}

function section(machine: ChartState, events: readonly string[], tables: readonly Table[] = []): string {
  const code = (texts: readonly string[]): string => texts.map((text) => `\`${text}\``).join(', ');
  const anywhere = machine.transitions.map((each) =>
    [each.label, ...each.targets.map((id) => id.slice(machine.id.length + 1))].join(' → '),
  );
  const rows = tables.map(({ letter, contents }) => `- \`${letter}\`: ${contents}.`);
  const arrows = machine.states.flatMap(arrowsFrom);
  return [
    `## ${machine.name}\n`,
    events.length > 0 ? `Records ${code(events)}.\n` : 'Records no events.\n',
    ...(anywhere.length > 0 ? [`In any state it takes ${code(anywhere)}.\n`] : []),
    '```mermaid',
    'stateDiagram-v2',
    ...indent([...statesIn(machine), ...arrows]),
    '```\n',
    ...(tables.length > 0 ? ['Its [tables](storage.md#keys):\n', ...rows, ''] : []),
  ].join('\n');
}

function statesIn({ initial, states }: ChartState): string[] {
  const declarations = states.flatMap((state) => {
    const title = [state.name, ...state.invokes.map((name) => `${name}()`)].join('<br>');
    const declared = `state "${title}" as ${nameOf(state.id)}`;
    return state.states.length > 0 ? [`${declared} {`, ...indent(statesIn(state)), '}'] : [declared];
  });
  return [...declarations, ...(initial ? [`[*] --> ${nameOf(initial)}`] : [])];
}

/** Transitions between the same two states share an arrow. */
function arrowsFrom({ id, transitions, states }: ChartState): string[] {
  const labels = new Map<string, string[]>();
  for (const transition of transitions) {
    for (const target of transition.targets.length > 0 ? transition.targets : [id])
      labels.set(target, [...(labels.get(target) ?? []), transition.label]);
  }
  const own = Array.from(
    labels,
    ([target, texts]) => `${nameOf(id)} --> ${nameOf(target)}: ${texts.join('<br>')}`,
  );
  return [...own, ...states.flatMap(arrowsFrom)];
}

const nameOf = (id: string): string => id.split('.').slice(1).join('_');
const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
