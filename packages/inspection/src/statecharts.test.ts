import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processMachine } from '@pawl/app-host';
import { memberMachine } from '@pawl/cluster';
import { and, createMachine, fromPromise, not, or } from 'xstate';
import { chartOf } from './chart';
import { statechartsPage } from './statecharts';

describe('statecharts', () => {
  it('in the docs are those of the machines', () => {
    if (
      readFileSync(join(__dirname, '../../../docs/statecharts.md'), 'utf8') !==
      statechartsPage(memberMachine, processMachine)
    )
      throw new Error('docs/statecharts.md is stale. Run: npm run statecharts');
  });

  it('name nested states, I/O, delays, guards and what a transition that stays is for', () => {
    const machine = createMachine(
      {
        id: 'door',
        initial: 'shut',
        on: { knock: { actions: 'bark' } },
        states: {
          shut: { always: { guard: or(['a', and(['b', not('c')])]), target: 'open.wide' } },
          open: {
            initial: 'wide',
            after: { 5: 'shut' },
            states: {
              wide: {
                invoke: {
                  src: 'air',
                  onError: { guard: { type: 'is', params: 'cold' }, target: '#door.shut' },
                },
              },
            },
          },
        },
      },
      { actors: { air: fromPromise(async () => undefined) } },
    );
    expect(chartOf(machine)).toMatchObject({
      initial: 'door.shut',
      transitions: [{ label: 'knock / bark', targets: [] }],
      states: [
        { name: 'shut', transitions: [{ label: '[a or (b and not c)]', targets: ['door.open.wide'] }] },
        {
          transitions: [{ label: 'after 5 ms', targets: ['door.shut'] }],
          states: [{ invokes: ['air'], transitions: [{ label: 'error [is cold]', targets: ['door.shut'] }] }],
        },
      ],
    });
  });
});
