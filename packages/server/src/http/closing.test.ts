import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestEnd } from '../../../../test/support/cleanup';
import { dial, head, send } from '../fixtures/served-node';
import { Listener } from './listener';

jest.mock('../backpressure/limits', () => ({
  ...jest.requireActual('../backpressure/limits'),
  CLOSE_GRACE_MS: 600,
}));

const GOODBYE = /HTTP\/1.1 503.*connection: close.*shutting down/s;

async function listen(handler = (_, response) => response.end('served')) {
  const listener = await Listener.bind({ port: 0 });
  onTestEnd(() => listener.close());
  return Object.assign(listener, { handler });
}

it('answers the connections in its backlog, and refuses later ones', async () => {
  const listener = await listen();
  const { url } = listener;
  // The system completes these handshakes before the server's next turn.
  const callers = Array.from({ length: 50 }, () => dial(url, head('POST /')));
  await new Promise(process.nextTick);
  const closed = listener.close();
  for (const { read } of callers) await read(GOODBYE);
  await expect(send(url)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  await closed;
});

it('answers a request on a kept connection, even one that crosses its goodbye', async () => {
  const listener = await listen();
  const prompt = dial(listener.url, head('GET /'));
  const late = connect({ port: Number(new URL(listener.url).port), host: '127.0.0.1', allowHalfOpen: true });
  let received = '';
  late.on('data', (piece) => (received += piece)).write(head('GET /'));
  await Promise.all([prompt.read('served'), once(late, 'data')]);

  const closed = listener.close();
  prompt.socket.write(head('POST /'));
  await prompt.read(GOODBYE);
  await once(late, 'end');
  late.end(`${head('POST /', { 'content-length': 1 })}a`);
  expect(await once(late, 'close')).toEqual([false]);
  expect(received.match(/HTTP\/1.1 \d+/g)).toEqual(['HTTP/1.1 200', 'HTTP/1.1 503']);
  await closed;
});

it('lets an answer that is under way finish, and gives 503 to a request that outlasts the grace', async () => {
  const responses = new Map();
  const listener = await listen((request, response) => responses.set(request.url, response));
  const slow = send(`${listener.url}/slow`);
  await once(listener.server, 'request');
  const stuck = send(`${listener.url}/stuck`, 'POST');
  await once(listener.server, 'request');

  const drained = listener.drain();
  responses.get('/slow').end('served');
  expect((await slow).text).toBe('served');
  expect((await stuck).json).toMatchObject({ status: 503, code: 'unavailable' });
  await drained;
});
