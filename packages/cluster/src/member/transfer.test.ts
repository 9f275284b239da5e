import { systemClock } from '@pawl/runtime';
import { StoreError } from '../errors';
import { transferLead } from './transfer';

const [A, B] = ['http://a.invalid', 'http://b.invalid'];
const survey = ({ leader = A, offset = 5, offer = null } = {}) => ({
  state: { leader: leader && { url: leader, lease: `of ${leader}` }, head: { offset: 100 }, offer },
  members: [{ url: B, offset, readOnly: false, answersOffers: true }],
});

/** A leader whose machine has ended an offer at `stage`. Its reads of etcd then give `later`, one after another. */
function leaderThatSees(stage, later, result = 'offered') {
  const surveys = [survey(), ...later];
  const next = async () => (surveys[0] instanceof Error ? Promise.reject(surveys[0]) : surveys.shift());
  return {
    surveys,
    isServing: true,
    stopping: new AbortController().signal,
    parts: { config: { advertise: A }, clock: systemClock, shared: { survey: next } },
    steps: { transfer: { lastOffer: { to: B, stage } } },
    send: ({ order }) => order.done(result),
  };
}

it('answers only once the new leader has closed the offer', async () => {
  const taken = survey({ leader: B, offer: { to: B, stage: 'taken' } });
  const member = leaderThatSees('taken', [taken, taken, survey({ leader: B })]);
  await transferLead(member, B);
  expect(member.surveys).toEqual([]);
});

it.each([
  ['is 60 events behind', 'conflict', leaderThatSees('made', [survey({ offset: 40 })])],
  ['it is down', 'conflict', leaderThatSees('made', [survey()])],
  ['accepted the lead and did not take it', 'conflict', leaderThatSees('accepted', [survey()])],
  ['the cluster is electing a leader', 'conflict', leaderThatSees('taken', [survey({ leader: null })])],
  [
    'cannot tell who leads: etcd is away',
    'unavailable',
    leaderThatSees('made', [new StoreError('etcd is away')]),
  ],
  ['another transfer is under way', 'unavailable', leaderThatSees('made', [], 'not now')],
])('says why a transfer failed: %s', async (detail, code, member) => {
  await expect(transferLead(member, B)).rejects.toMatchObject({
    code,
    detail: expect.stringContaining(detail),
  });
});

it('waits a moment for a member that has yet to get its new lease', async () => {
  const member = leaderThatSees('taken', [survey({ leader: B })]);
  member.surveys.unshift({ ...survey(), members: [] });
  await transferLead(member, B);
  expect(member.surveys).toEqual([]);
});
