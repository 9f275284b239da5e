import { runTreesInPlace } from '@pawl/actors';
import { SliceReader } from '@pawl/state-tree';
import { onTestEnd } from '../../../../test/support/cleanup';
import { TreeThread } from './tree-thread';

function startThread() {
  const thread = new TreeThread();
  onTestEnd(() => thread.close());
  return thread;
}

/** Applies these writes to an empty tree. */
function jobOf(...writes) {
  return {
    nextWrites: async () => (writes.length > 0 ? [writes.shift()] : null),
    readSlice: (request) =>
      new SliceReader(async (paths) => paths.map(() => new Uint8Array(64))).read(request),
    commit: async () => undefined,
  };
}

const setting = (key) => ({ pairs: Buffer.from(`\t"${key}"\t1`) });

test("jobs that run at once each get their own tree's root", async () => {
  const rootsBy = (runner) =>
    Promise.all(['a', 'b'].map((key) => runner.run(jobOf(setting(key), setting('c')))));
  const roots = await rootsBy(startThread());
  expect(roots).toEqual(await rootsBy(runTreesInPlace()));
  expect(roots[0]).not.toBe(roots[1]);
});

test('a job fails with the very error of a failed read, or with what went wrong in the thread', async () => {
  const [thread, error] = [startThread(), new RangeError('no such page')];
  await expect(thread.run({ ...jobOf(setting('a')), readSlice: () => Promise.reject(error) })).rejects.toBe(
    error,
  );
  await expect(thread.run(jobOf({ results: Buffer.from('cut') }))).rejects.toMatchObject({
    message: 'A result is cut short',
  });
});

test('if the thread ends, its job fails, and the next job starts another', async () => {
  const thread = startThread();
  const nextWrites = () => new Promise(() => void thread.close());
  await expect(thread.run({ ...jobOf(), nextWrites })).rejects.toThrow('has ended');
  expect(await thread.run(jobOf())).toBe('0'.repeat(64));
});
