import type { ChartState, ChartTransition } from '@pawl/protocol';
import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';

/** A machine's definition as plain data. */
export function chartOf({ root }: AnyStateMachine): ChartState {
  return describeState(root);
}

function describeState(state: AnyStateNode): ChartState {
  const states = Object.values<AnyStateNode>(state.states);
  return {
    id: state.id,
    name: state.key,
    initial: state.type === 'compound' ? (state.initial.target[0]?.id ?? null) : null,
    invokes: state.invoke.map(({ src }) => (typeof src === 'string' ? src : 'task')),
    transitions: transitionsOf(state).map(describeTransition),
    states: states.map(describeState),
  };
}

function transitionsOf(state: AnyStateNode): AnyTransitionDefinition[] {
  return [...(state.always ?? []), ...[...state.transitions.values()].flat()];
}

export function transitionId(transition: AnyTransitionDefinition): string {
  return `${transition.source.id}/${transitionsOf(transition.source).indexOf(transition)}`;
}

function describeTransition(transition: AnyTransitionDefinition): ChartTransition {
  const guard = transition.guard ? `[${guardName(transition.guard, false)}]` : '';
  // A transition that leads nowhere is there for what it does.
  const actions = transition.target ? [] : transition.actions.flatMap(actionName);
  const cause = `${messageName(transition.eventType as string)} ${guard}`.trim() || 'always';
  return {
    id: transitionId(transition),
    label: actions.length > 0 ? `${cause} / ${actions.join(', ')}` : cause,
    targets: (transition.target ?? []).map(({ id }) => id),
  };
}

/** Puts XState's own message types, such as `xstate.done.actor.0.ingest.screening`, in a word or two. */
export function messageName(type: string): string {
  const [owner, kind = '', delay = ''] = type.split('.');
  if (owner !== 'xstate') return type;
  if (kind === 'after') return /^\d+$/.test(delay) ? `after ${delay} ms` : `after ${delay}`;
  return kind === 'init' ? 'start' : kind;
}

function actionName(action: unknown): string[] {
  if (typeof action === 'function') return [];
  return [typeof action === 'string' ? action : (action as { type: string }).type];
}

function guardName(guard: unknown, nested: boolean): string {
  if (typeof guard === 'string') return guard;
  const {
    type = '…',
    params,
    guards,
    name = '',
  } = guard as { type?: string; params?: unknown; guards?: unknown[]; name?: string };
  if (!guards) return typeof params === 'string' ? `${type} ${params}` : type;
  const parts = guards.map((each) => guardName(each, true));
  // A bundler may have put a number after the name of XState's `and`, `or` or `not`.
  const operator = name.replace(/[^a-z]/g, '');
  if (operator === 'not') return `not ${parts.join()}`;
  return nested ? `(${parts.join(` ${operator} `)})` : parts.join(` ${operator} `);
}
