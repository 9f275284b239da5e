import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from './cleanup';

const DISK_BYTES = 1 << 30;

/** Node has no ioctl. This is EXT4_IOC_SHUTDOWN with EXT4_GOING_FLAGS_NOLOGFLUSH: no further write reaches the disk. */
const SHUT_DOWN = `open(my $d, '<', $ARGV[0]) or die $!; my $flag = pack('L', 2); ioctl($d, 0x8004587d, $flag) or die $!`;

/** Each sync of another file commits the file system's journal, and with it the lengths of files that are half written. */
const SYNC_WITHOUT_PAUSE = `
  const fs = require('node:fs');
  const file = fs.openSync(process.argv[1], 'w');
  try {
    for (const end = Date.now() + 60_000; Date.now() < end; fs.fsyncSync(file)) fs.writeSync(file, 'x');
  } catch {}`;

export interface PowerCutDisk {
  readonly path: string;
  /** From now on every write fails, and all that was not on the disk is lost. */
  cutPower(): void;
  /** Call once no process has a file open there. */
  powerOn(): Promise<void>;
}

export function asRoot(...command: string[]): void {
  const [program = '', ...args] = process.getuid?.() === 0 ? command : ['sudo', '-n', ...command];
  execFileSync(program, args, { stdio: 'pipe' });
}

/** An ext4 file system on a loop device, which lasts for the current test. Another process is always syncing on it. */
export function powerCutDisk(mountOptions: string): PowerCutDisk {
  const home = scratchDirectory();
  const [image, path] = [join(home, 'disk.img'), join(home, 'disk')];
  const isMounted = (): boolean => statSync(path).dev !== statSync(home).dev;
  let stopNeighbour = async (): Promise<unknown> => undefined;

  function mount(): void {
    asRoot('mount', '-o', `loop,${mountOptions}`, image, path);
    asRoot('chmod', '777', path);
    const neighbour = spawn(process.execPath, ['-e', SYNC_WITHOUT_PAUSE, join(path, 'neighbour')]);
    const ended = once(neighbour, 'close');
    stopNeighbour = () => (neighbour.kill('SIGKILL'), ended);
  }
  async function unmount(): Promise<void> {
    await stopNeighbour();
    if (isMounted()) asRoot('umount', path);
  }

  mkdirSync(path);
  writeFileSync(image, '');
  truncateSync(image, DISK_BYTES);
  onTestEnd(unmount);
  try {
    asRoot('mkfs.ext4', '-q', '-b', '4096', image);
    mount();
  } catch (cause) {
    throw new Error(
      `NO POWER CUT WAS TESTED. That needs root or sudo, mkfs.ext4, and the right to mount a loop device: ${String(cause)}`,
      { cause },
    );
  }
  return {
    path,
    cutPower() {
      // On any other file system, this would stop the machine's own disk.
      if (!isMounted()) throw new Error(`${path} is not the test's own disk`);
      asRoot('perl', '-e', SHUT_DOWN, path);
    },
    powerOn: () => unmount().then(mount),
  };
}
