import { Pace } from './pace';

/** The rest after each read, which comes so many milliseconds after the last and finds so many new bytes. */
function restsAfter(reads) {
  let [now, bytes] = [0, 0];
  const pace = new Pace({ monotonic: () => now });
  pace.see({ bytes });
  return reads.map(([ms, newBytes]) => {
    now += ms;
    pace.see({ bytes: (bytes += newBytes) });
    return pace.restMs;
  });
}

test('commits that are far apart are each read at once', () => {
  expect(restsAfter(Array(5).fill([500, 300]))).toEqual([0, 0, 0, 0, 0]);
});

test('a follower rests while small commits keep coming, and no longer', () => {
  const reads = [...Array(3).fill([5, 300]), [55, 3000], [55, 0], [5, 300]];
  expect(restsAfter(reads)).toEqual([0, 0, 50, 50, 0, 0]);
});

test('a heavy flow is read in larger steps from its first commit on', () => {
  expect(restsAfter([[1000, 200_000]])).toEqual([200]);
});
