import { FORMAT_VERSION } from '@pawl/journal';
import { OlderMembers, REMEMBER_MS } from './older-members';

const [OLD, UPGRADED] = [
  { url: 'http://a', node: 'a' },
  { url: 'http://a', node: 'a new disk', format: FORMAT_VERSION },
];

function start() {
  const clock = { now: 0, monotonic: () => clock.now };
  return { clock, members: new OlderMembers(clock) };
}

test('an older member is an obstacle while it restarts, and until it is seen upgraded', () => {
  const { members } = start();
  members.see([OLD, { url: null, node: 'replica', format: FORMAT_VERSION }]);
  members.see([]);
  expect(members.obstacle()).toMatch(/upgraded: http:\/\/a$/);
  members.see([UPGRADED]);
  expect(members.obstacle()).toBeNull();
});

test('an older member that stays away is forgotten', () => {
  const { clock, members } = start();
  members.see([OLD]);
  clock.now = REMEMBER_MS;
  expect(members.obstacle()).not.toBeNull();
  clock.now++;
  expect(members.obstacle()).toBeNull();
});
