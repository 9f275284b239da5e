import { execFileSync } from 'node:child_process';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import type { Caller, Target } from '../load';
import { awaitOutput, end, freePort, makeDirectory, removeDirectory, start, usageOf } from '../processes';

const TABLE = `CREATE TABLE txs (
  index bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  body bytea NOT NULL,
  id bytea GENERATED ALWAYS AS (sha256(body)) STORED UNIQUE
)`;

function insertOf(rows: number): string {
  const values = Array.from({ length: rows }, (_, i) => `($${i + 1})`);
  return `INSERT INTO txs (body) VALUES ${values.join()} ON CONFLICT (id) DO NOTHING RETURNING index`;
}

/** PostgreSQL refuses to run as root. */
function owner(): { uid?: number; gid?: number } {
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
}

export async function startPostgres(): Promise<Target> {
  const [cwd, port, user] = [makeDirectory(), await freePort(), owner()];
  if (user.uid !== undefined) chownSync(cwd, user.uid, user.gid ?? -1);
  const bin = execFileSync('pg_config', ['--bindir']).toString().trim();
  const data = join(cwd, 'data');
  execFileSync(join(bin, 'initdb'), ['-D', data, '-U', 'bench', '-A', 'trust', '--no-locale'], {
    ...user,
    cwd,
  });
  const settings = {
    listen_addresses: '127.0.0.1',
    port,
    unix_socket_directories: '',
    shared_buffers: '1GB',
    max_wal_size: '8GB',
    max_connections: 200,
  };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const child = start(join(bin, 'postgres'), ['-D', data, ...flags], { ...user, cwd });
  await awaitOutput(child, /ready to accept connections/);

  const clients: pg.Client[] = [];
  async function connect(): Promise<pg.Client> {
    const client = new pg.Client({ host: '127.0.0.1', port, user: 'bench', database: 'postgres' });
    clients.push(client);
    await client.connect();
    return client;
  }
  const admin = await connect();
  await admin.query(TABLE);

  const callers: Caller[] = [];
  return {
    async callers(shape) {
      const text = insertOf(shape.txsPerCall);
      while (callers.length < shape.callers) {
        const client = await connect();
        // Prepared once, with the bodies sent as binary.
        callers.push((bodies) =>
          client.query({ name: 'insert', text, values: [...bodies], rowMode: 'array' }),
        );
      }
      return callers;
    },
    catchUp: async () => undefined,
    async verify(count) {
      const size = Number((await admin.query<{ count: string }>('SELECT count(*) FROM txs')).rows[0]?.count);
      if (size !== count) throw new Error(`PostgreSQL holds ${size} transactions, not ${count}`);
    },
    usage: () => usageOf(child),
    async stop() {
      await Promise.all(clients.map((client) => client.end()));
      await end(child, 'SIGQUIT');
      removeDirectory(cwd);
    },
  };
}
