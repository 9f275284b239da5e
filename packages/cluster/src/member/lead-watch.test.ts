import { LeadWatch } from './lead-watch';

const [A, B] = ['http://a.invalid', 'http://b.invalid'];

function memberAt(advertise, state, context) {
  const clock = { now: 0, monotonic: () => clock.now };
  const member = {
    stopping: new AbortController().signal,
    parts: { clock, config: { advertise, forwardWrites: true, leaseSeconds: 5 } },
    steps: { state, registration: { isLive: true } },
    context,
  };
  return { member, clock, watch: new LeadWatch(member) };
}

it('sends writes to the new leader while the old one reopens, for no longer than a lease', () => {
  const term = { heir: B, lease: { ended: AbortSignal.abort() } };
  const { member, clock, watch } = memberAt(A, { leader: { url: A }, head: { offset: 1 } }, { term });
  member.steps.registration.isLive = false;
  watch.check();
  expect([watch.elsewhere, watch.isAwaited]).toEqual([B, false]);
  clock.now = 5000;
  expect([watch.elsewhere, watch.isAwaited]).toEqual([null, true]);
});

it('holds no write on a chosen member until it has caught up', () => {
  const state = { leader: { url: A, lease: 'a' }, head: { offset: 9 }, offer: { to: B, stage: 'made' } };
  const { member, watch } = memberAt(B, state, { standing: { offset: 5 } });
  expect(watch.isAwaited).toBe(false);
  member.context.standing.offset = 9;
  expect(watch.isAwaited).toBe(true);
});
