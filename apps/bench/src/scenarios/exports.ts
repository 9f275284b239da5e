import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_REQUEST_TXS, type ExportReport } from '@pawl/protocol';
import { CLI, startPawl, type Pawl } from '../pawl';
import { awaitOutput, start } from '../processes';
import { mebibytes, perSecond, printTable, progress, times } from '../report';
import type { Scenario } from '../scenario';

const SIZES = [1_000_000, 10_000_000];

/** Makes a command print its peak memory as it exits, which sampling from outside could miss. */
const PEAK_PROBE = `import { readFileSync } from 'node:fs';
process.on('exit', () => console.log(readFileSync('/proc/self/status', 'latin1')));`;

interface Run {
  readonly rate: number;
  readonly peakBytes: number;
}

export const exportSizes: Scenario = {
  name: 'exports',
  description: 'memory and speed of writing and verifying an export of one and of ten million transactions',
  async run({ scale }) {
    const pawl = await startPawl();
    try {
      const file = join(pawl.directory, 'export.jsonl');
      const key = (await pawl.client().info()).verifierKey ?? '';
      const rows: string[][] = [];
      let smallest: Run[] | undefined;
      for (const size of SIZES.map((size) => Math.ceil(size * scale))) {
        await fill(pawl, size);
        progress(`${size} transactions are signed`);
        const runs = [
          await measure(['export', file, '--url', pawl.url, '--key', key], size),
          await measure(['verify', '--bundle', file, '--key', key], size),
        ];
        const base = (smallest ??= runs);
        const cells = runs.flatMap(({ rate, peakBytes }, i) => [
          perSecond(rate),
          `${mebibytes(peakBytes)}, ${times(peakBytes / (base[i]?.peakBytes ?? NaN))}`,
        ]);
        rows.push([size.toLocaleString('en-US'), mebibytes(statSync(file).size), ...cells]);
        rmSync(file);
      }
      printTable(
        ['Transactions', 'File', 'Writing', 'Its peak memory', 'Verifying', 'Its peak memory'],
        rows,
      );
    } finally {
      await pawl.stop();
    }
  },
};

/** Grows the chain to this size, with short JSON records as an audit log has. */
async function fill(pawl: Pawl, size: number): Promise<void> {
  let next = (await pawl.client().info()).size;
  async function send(): Promise<void> {
    const client = pawl.client();
    while (next < size) {
      const length = Math.min(MAX_REQUEST_TXS, size - next);
      await client.submitMany(Array.from({ length }, () => `{"event":${next++},"who":"ana","did":"read"}`));
    }
  }
  await Promise.all([send(), send()]);
  await pawl.catchUp();
}

/** The whole command, its start included. */
async function measure(args: readonly string[], size: number): Promise<Run> {
  const began = performance.now();
  const probe = `data:text/javascript,${encodeURIComponent(PEAK_PROBE)}`;
  const child = start(process.execPath, ['--import', probe, CLI, ...args, '--json']);
  const [, line = '', kibibytes] = await awaitOutput(child, /^(\{.*\})\n[^]*^VmHWM:\s+(\d+) kB/m);
  const report = JSON.parse(line) as ExportReport;
  if (report.start !== 0 || report.end !== size) throw new Error(`pawl ${args[0]} failed: ${line}`);
  return { rate: size / ((performance.now() - began) / 1000), peakBytes: 1024 * Number(kibibytes) };
}
