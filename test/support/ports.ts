import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const given = new Set<number>();

/** A loopback port for a server that must be named before it starts. Below those the kernel gives to connections. */
export async function sparePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  if (given.has(port)) return sparePort();
  given.add(port);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return sparePort();
  }
  await once(server.close(), 'close');
  return port;
}
