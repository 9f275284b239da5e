import type { ByteRange, ObjectContent, ObjectStore } from '@pawl/journal';
import type { Config, Node } from '@pawl/node';
import type { Disk } from './disk/disk';
import { injected } from './faults';
import type { Life } from './life';
import type { Random } from './random';
import type { World } from './world';

const URL = 's3://simulated/pawl';
const SLOW_MS = 1500;
const MAX_OUTAGE_MS = 800;

export function objectStoreSettings(random: Random): Config['objectStore'] {
  return { url: URL, endpoint: null, region: null, localBytes: random.pick([0, 0, 3000]) };
}

/** An object store that is down, slow or wrong at times. It also checks each removal of an archive file from a disk. */
export class Bucket {
  private readonly objects = new Map<string, Buffer>();
  /** What someone has done to an object, which can be undone: null for one that was deleted. */
  private readonly changed = new Map<string, Buffer | null>();
  /** The files whose objects were ever changed. */
  private readonly everChanged = new Set<string>();
  private downUntil = 0;

  constructor(private readonly world: World) {}

  get hasChanges(): boolean {
    return this.changed.size > 0;
  }

  /** Whether an error names a file whose object was changed. */
  explains(error: string): boolean {
    return [...this.everChanged].some((name) => error.includes(name));
  }

  /** At each tick of a storm. */
  strike(): void {
    const { world, objects } = this;
    const { random, scheduler } = world;
    if (world.strikes('object store down')) this.downUntil = scheduler.now + random.below(MAX_OUTAGE_MS);
    if (objects.size === 0) return;
    const [name, bytes] = random.pick([...objects]);
    if (!world.strikes('object changed', name)) return;
    const other = random.pick([...objects.values()]);
    this.changed.set(name, random.pick([null, this.garble(bytes), bytes.subarray(1), other]));
    this.everChanged.add(fileOf(name));
  }

  putAllBack(): void {
    this.changed.clear();
  }

  /** The store as one process meets it. That process may remove only a file whose object it has last seen whole. */
  connect(life: Life, disk: Disk): ObjectStore {
    const { world } = this;
    const lastSeen = new Map<string, Buffer | null>();
    disk.files.onRemove = (name, bytes) => {
      world.reach('archive file removed');
      if (!disk.uploads.has(name))
        world.fail('Replayable', `${name} was removed before its upload was durable`);
      if (bytes && !lastSeen.get(name)?.equals(bytes))
        world.fail('Replayable', `${name} was removed, and no good copy was seen in the object store`);
    };
    return {
      url: URL,
      put: (name, content, signal) => this.put(life, name, content, signal),
      get: async (name, range, signal) => {
        await this.reach(life, signal);
        if (!range && world.strikes('kill in an upload', `reading ${name} back`)) return kill(life);
        const bytes = (this.changed.has(name) ? this.changed.get(name) : this.objects.get(name)) ?? null;
        if (!range) lastSeen.set(fileOf(name), bytes);
        else if (bytes) world.reach('object read');
        return bytes && chunksOf(bytes, range);
      },
      close: () => undefined,
    };
  }

  private async put(
    life: Life,
    name: string,
    { size, body }: ObjectContent,
    signal: AbortSignal,
  ): Promise<void> {
    const { world, objects } = this;
    const chunks: Uint8Array[] = [];
    for await (const chunk of body) chunks.push(chunk);
    const bytes = Buffer.concat(chunks);
    if (bytes.length !== size) world.fail('Nothing throws', `${name} has ${bytes.length} bytes, not ${size}`);
    await this.reach(life, signal);
    const isKilled = world.strikes('kill in an upload', name);
    // Some servers keep what they have of an upload that was cut off.
    if (isKilled && !objects.has(name)) objects.set(name, bytes.subarray(0, world.random.between(1, size)));
    if (isKilled) return kill(life);
    const isGarbled = !objects.has(name) && world.strikes('upload garbled', name);
    objects.set(name, isGarbled ? this.garble(bytes) : bytes);
    if (this.changed.delete(name)) world.reach('changed object replaced');
    await this.reach(life, signal);
  }

  /** One way of a request. */
  private async reach(life: Life, signal: AbortSignal): Promise<void> {
    const { world } = this;
    const ms = world.random.fraction() * (world.strikes('slow object store') ? SLOW_MS : 3);
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const onAbort = (): void => reject(signal.reason as Error);
      signal.addEventListener('abort', onAbort);
      life.after(ms, () => (signal.removeEventListener('abort', onAbort), resolve()));
    });
    if (world.stormy && world.scheduler.now < this.downUntil) throw injected('outage of the object store');
  }

  private garble(bytes: Buffer): Buffer {
    const copy = Buffer.from(bytes);
    const at = this.world.random.below(copy.length);
    copy.writeUInt8(copy.readUInt8(at) ^ 1, at);
    return copy;
  }
}

/** What a node has yet to upload or remove. A file or an object that was tampered with may keep it from doing so. */
export function unfinishedUploads(node: Node, isTampered: boolean): string[] {
  const { objectStore: status, actors } = node.status();
  if (!status || !node.config.objectStore) return [];
  if (node.log.journal.objects?.isDown) return ['the object store is taken to be down'];
  const { state } = actors.find(({ actor }) => actor === 'uploader') ?? {};
  const isDone =
    state === 'idle' &&
    status.trouble === null &&
    status.pending.every(({ files }) => files === 0) &&
    status.localBytes <= node.config.objectStore.localBytes;
  return isDone || isTampered ? [] : [`the uploader is ${state}, with ${JSON.stringify(status)}`];
}

function kill(life: Life): Promise<never> {
  life.end('kill');
  return new Promise(() => undefined);
}

function fileOf(object: string): string {
  return object.replace(/\.\w+$/, '');
}

async function* chunksOf(bytes: Buffer, range: ByteRange | null): AsyncGenerator<Uint8Array, void> {
  yield range ? bytes.subarray(range.at, range.at + range.length) : bytes;
}
