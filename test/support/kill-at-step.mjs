// For `node --import`: sends its own process SIGKILL just before the KILL_AT-th step whose description matches
// KILL_ON. A step is a change to a file or a commit to RocksDB, which is all that a kill can come between.
import fs from 'node:fs/promises';
import { createRequire, syncBuiltinESMExports } from 'node:module';

const RocksDB = createRequire(import.meta.url)('rocksdb-native');
const pattern = new RegExp(process.env.KILL_ON);
let left = Number(process.env.KILL_AT);

function step(description) {
  if (pattern.test(description) && left-- === 0) process.kill(process.pid, 'SIGKILL');
}

function watch(object, method, describe) {
  const original = object[method];
  object[method] = function (...args) {
    step(describe(...args));
    return original.apply(this, args);
  };
}

for (const method of ['rename', 'rm', 'mkdir']) watch(fs, method, (path) => `${method} ${path}`);

const { open } = fs;
fs.open = async (path, flags, mode) => {
  const file = await open(path, flags, mode);
  if (flags === 'w') watch(file, 'writeFile', () => `write ${path}`);
  return file;
};

const { write } = RocksDB.prototype;
RocksDB.prototype.write = function (options) {
  const batch = write.call(this, options);
  const deletes = [];
  const { flush, tryDeleteRange } = Object.getPrototypeOf(batch);
  batch.tryDeleteRange = (...range) => (deletes.push(range), tryDeleteRange.apply(batch, range));
  batch.flush = () => (
    step(`commit ${this.path}${deletes.length > 0 ? ' deleting' : ''}`),
    flush.call(batch)
  );
  return batch;
};

const State = createRequire(import.meta.url)('../../node_modules/rocksdb-native/lib/state.js');
watch(State.prototype, 'compactRange', (db) => `compact ${db.path}`);

syncBuiltinESMExports();
