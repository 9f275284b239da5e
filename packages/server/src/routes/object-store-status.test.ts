import { eventually } from '../../../../test/support/eventually';
import { MemoryObjectStore } from '../../../../test/support/memory-object-store';
import { ADMIN, bearer, setEnv, startServedNode } from '../fixtures/served-node';

it("tells of an object store's files and faults only what the caller may read", async () => {
  setEnv({ READ: 'the-read-token-of-a-test' });
  const objectStore = new MemoryObjectStore();
  objectStore.before = () => Promise.reject(new Error('a cause that names a chain'));
  const config = {
    chains: { main: {}, secret: { readTokenEnv: 'READ' } },
    objectStore: objectStore.settings(),
  };
  const { get } = await startServedNode({ config, objectStore });
  await eventually(async () =>
    expect((await get('/v1/status', bearer(ADMIN))).json.objectStore.trouble).toContain('names a chain'),
  );
  expect((await get('/v1/status')).json.objectStore).toMatchObject({
    pending: [{ chain: 'main' }],
    trouble: expect.not.stringContaining('names a chain'),
  });
  expect((await get('/metrics')).text).not.toContain('secret');
});
