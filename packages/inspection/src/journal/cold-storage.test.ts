import { ARCHIVING, startInspected, WRITER } from '../fixtures/inspected';
import { createInspection } from '../inspection';

/** Both chains have archive files, between each other's. `main` has one in cold storage. */
async function start() {
  const started = await startInspected(WRITER, { main: ARCHIVING, other: ARCHIVING });
  const { inspection, archiveBlock, moveAway } = started;
  for (let i = 0; i < 3; i++) for (const chain of ['main', 'other']) await archiveBlock([[['k', i]]], chain);
  const journey = (chain, tx) => inspection.journey({ chain, tx: String(tx) });
  const [mains, others] = await Promise.all(
    ['main', 'other'].map((chain) => Promise.all([0, 1, 2].map((tx) => journey(chain, tx)))),
  );
  const end = (await inspection.events({})).end;
  async function allEvents() {
    const [events, gaps] = [[], new Set()];
    for (let before = end; before > 1;) {
      const page = await inspection.events({ before });
      events.push(...page.events);
      for (const { missing } of page.gaps) gaps.add(missing);
      before = page.start;
    }
    return { events, gaps: [...gaps] };
  }
  const insideFile = others[0].reached.sealed.offset;
  const whole = { ...(await allEvents()), moment: await inspection.moment({ offset: insideFile }) };
  const name = moveAway('main', mains[1].reached.sequenced.offset);
  return { ...started, journey, mains, others, allEvents, whole, name, insideFile };
}

it("shows all of another chain's transactions, and of this chain's all that is not in the file", async () => {
  const { journey, mains, others, name } = await start();
  for (const tx of [0, 1, 2]) expect(await journey('other', tx)).toEqual(others[tx]);
  expect(await journey('main', 2)).toEqual(mains[2]);
  const missing = { missing: expect.stringContaining(name) };
  // A file ends with a large body, so this one also holds the results of the transaction before.
  expect(await journey('main', 1)).toEqual({
    ...mains[1],
    body: missing,
    reached: { ...mains[1].reached, sequenced: missing },
  });
  expect(await journey('main', 0)).toMatchObject({
    body: mains[0].body,
    block: 1,
    batch: 1,
    receipt: missing,
  });
});

it('lists the events around the file, and gives the states that do not depend on it', async () => {
  const { node, allEvents, whole, name, insideFile, mains } = await start();
  const [first, last] = name.match(/\d{16}/g).map(Number);
  expect(await allEvents()).toEqual({
    events: whole.events.filter(({ chain, offset }) => chain !== 'main' || offset < first || offset > last),
    gaps: [expect.stringContaining(name)],
  });

  // This one has not replayed those events before.
  const inspection = createInspection(node, null);
  const { states, gaps } = await inspection.moment({ offset: insideFile });
  expect(states).toEqual(
    Object.fromEntries(
      Object.entries(whole.moment.states).filter(([address]) => address.startsWith('other/')),
    ),
  );
  expect(gaps).toMatchObject([{ missing: expect.stringContaining(name) }]);
  expect(await inspection.moment({ offset: 1 })).toMatchObject({ gaps: [] });
  await expect(inspection.moment({ offset: mains[1].reached.sequenced.offset })).rejects.toThrow(name);
  expect(
    (await inspection.archive({ chain: 'main' })).files.filter(({ isOnDisk }) => !isOnDisk),
  ).toMatchObject([{ name }]);
});
