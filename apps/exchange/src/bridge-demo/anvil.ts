import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

/** Starts an EVM node on a free port, and gives its URL. It mines five blocks a second, and ends with this process. */
export async function startAnvil(): Promise<string> {
  const flags = '--host 127.0.0.1 --port 0 --block-time 0.2 --slots-in-an-epoch 1';
  const child = spawn(anvilBinary(), flags.split(' '), { stdio: ['ignore', 'pipe', 'inherit'] });
  process.once('exit', () => child.kill('SIGKILL'));
  for await (const line of createInterface(child.stdout)) {
    const address = /^Listening on (\S+)/.exec(line)?.[1];
    if (!address) continue;
    // It logs every call, and would stall on a full pipe.
    setImmediate(() => child.stdout.resume());
    return `http://${address}`;
  }
  throw new Error('anvil ended before it listened');
}

/** The binary itself, since killing the npm wrapper would leave it running. */
function anvilBinary(): string {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const name = process.platform === 'win32' ? 'anvil.exe' : 'anvil';
  return createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${process.platform}-${arch}/bin/${name}`);
}
