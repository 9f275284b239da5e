import { createActor, SimulatedClock, waitFor } from 'xstate';
import { memberMachine, TRANSFER_MS } from './machine';

const never = () => new Promise(() => undefined);
const STEADY = { leading: { serving: 'steady' } };

/** A leader that has begun a transfer. The chosen member answers as `offer` says, and never takes the lead. */
async function startTransfer(offer) {
  const lease = { id: '1', ended: new AbortController().signal };
  const state = { head: { offset: 0 }, leader: { lease: lease.id }, offer: null };
  const term = { lease, isYielding: false };
  const closeOffer = jest.fn(async () => undefined);
  const ports = {
    join: async () => true,
    replicate: async () => ({ state, offset: 0 }),
    heartbeat: async () => lease,
    mayLead: async () => true,
    beginTerm: () => term,
    startActors: async () => undefined,
    maintain: never,
    transfer: { offer, awaitClaim: never, closeOffer },
  };
  const clock = new SimulatedClock();
  const actor = createActor(memberMachine, { input: ports, clock }).start();
  const until = (value) => waitFor(actor, (snapshot) => snapshot.matches(value));
  await until(STEADY);
  const done = jest.fn();
  actor.send({ type: 'transfer', order: { to: 'http://b.invalid', done } });
  return { actor, clock, term, closeOffer, done, until };
}

it('holds no commit for a member that does not answer, and takes one order at a time', async () => {
  const { actor, clock, term, closeOffer, done, until } = await startTransfer(never);
  const second = jest.fn();
  actor.send({ type: 'transfer', order: { to: 'http://c.invalid', done: second } });
  clock.increment(TRANSFER_MS.accept - 1);
  expect([term.isYielding, done.mock.calls, second.mock.calls]).toEqual([false, [], [['not now']]]);
  clock.increment(1);
  await until(STEADY);
  expect([closeOffer.mock.calls.length, done.mock.calls]).toEqual([1, [['offered']]]);
});

it('commits again if a member accepts the lead and then dies', async () => {
  const { clock, term, closeOffer, until } = await startTransfer(async () => true);
  await until({ leading: { serving: { transferring: 'yielding' } } });
  expect(term.isYielding).toBe(true);
  clock.increment(TRANSFER_MS.take);
  await until(STEADY);
  expect([term.isYielding, closeOffer.mock.calls.length]).toEqual([false, 1]);
});
