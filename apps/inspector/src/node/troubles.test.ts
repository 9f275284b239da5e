import { troublesOf } from './troubles';

const titlesOf = (overview) =>
  troublesOf({ actors: [], chains: [], cluster: null, ...overview }).map(({ title }) => title);
const heldFor = (reason) => ({ chains: [{ name: 'l2', heads: { blocked: { reason } } }] });

it('counts a cluster without a leader as trouble', () => {
  expect(titlesOf({ cluster: { leader: null, trouble: null } })).toEqual(['The cluster has trouble']);
  expect(titlesOf({ cluster: { leader: 'http://a', trouble: null } })).toEqual([]);
});

it('counts a bad message as trouble, and not one whose source is only behind', () => {
  expect(titlesOf(heldFor('invalid: its hash differs'))).toEqual(['A bad message holds the heads of l2']);
  for (const code of ['waiting', 'future', 'unfetched'])
    expect(titlesOf(heldFor(`${code}: not yet`))).toEqual([]);
});
