// Loaded with --require. While the file named by HANG_WHILE exists, RocksDB finishes no write.
const { existsSync } = require('node:fs');
const { createRequire } = require('node:module');
const { setTimeout: sleep } = require('node:timers/promises');

const RocksDB = createRequire(process.env.HANG_BUILD)('rocksdb-native');
const { write } = RocksDB.prototype;

RocksDB.prototype.write = function (...args) {
  const batch = write.apply(this, args);
  const flush = batch.flush.bind(batch);
  batch.flush = async () => {
    while (existsSync(process.env.HANG_WHILE)) await sleep(20);
    return flush();
  };
  return batch;
};
