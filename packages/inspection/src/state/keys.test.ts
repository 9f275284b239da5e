import { startInspected } from '../fixtures/inspected';
import { PAGE_ROWS } from './keys';

const numbered = (prefix, count) =>
  Array.from({ length: count }, (_, i) => `${prefix}${String(i).padStart(3, '0')}`);

async function start(keys) {
  const { inspection, write } = await startInspected();
  await write(keys.map((key) => [[key, key === 'large' ? 'x'.repeat(5000) : 1]]));
  async function list(query) {
    const names = [];
    for (let from; ;) {
      const { rows, next } = await inspection.keys({ chain: 'main', ...query, from });
      expect(rows.length).toBeLessThanOrEqual(PAGE_ROWS);
      names.push(...rows.map(({ key, folder }) => key ?? `[${folder}]`));
      if (next === null) return names;
      from = next;
    }
  }
  return { inspection, list };
}

it('folds the keys that share a folder, unless they are few, and pages without gap or repeat', async () => {
  const folders = numbered('many/', 70);
  const keys = [
    ...numbered('big/', 200),
    'big0',
    'big.',
    ...numbered('few/', 3),
    'large',
    ...folders.flatMap((each) => numbered(`${each}/`, 4)),
  ];
  const { list, inspection } = await start(keys);
  expect(await list({})).toEqual(['a', 'big.', '[big/]', 'big0', ...numbered('few/', 3), 'large', '[many/]']);
  expect(await list({ prefix: 'bi' })).toEqual(['big.', '[big/]', 'big0']);
  expect(await list({ prefix: 'big/' })).toEqual(numbered('big/', 200));
  expect(await list({ prefix: 'many/' })).toEqual(folders.map((each) => `[${each}/]`));
  expect(await list({ flat: true })).toEqual(['a', ...keys].sort());
  expect(await list({ prefix: 'none' })).toEqual([]);
  expect((await inspection.keys({ chain: 'main', prefix: 'large' })).rows).toEqual([
    { key: 'large', bytes: 5002 },
  ]);
});
