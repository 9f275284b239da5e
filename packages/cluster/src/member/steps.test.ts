import { TransientError } from '../errors';
import { Steps } from './steps';

test.each([
  ['fails the member', new Error('the disk is gone'), 1],
  ['is no failure, if it was transient', new TransientError('etcd is away'), 0],
])('a step that goes wrong after the machine has stopped %s', async (_, error, failures) => {
  const host = {
    node: { config: { chains: {} } },
    stopping: AbortSignal.abort(),
    reopen: () => Promise.reject(error),
    fail: jest.fn(),
  };
  const steps = new Steps({ logger: { warn() {} } }, host, { credentials: {} });
  await expect(steps.reopen({ deposed: {} })).rejects.toBe(error);
  await steps.idle;
  expect(host.fail.mock.calls).toEqual(Array(failures).fill([error]));
});
