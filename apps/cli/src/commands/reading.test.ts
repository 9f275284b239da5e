import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { runPawl, startServer } from '../../../../test/support/process';

const APP = `export default {
  name: 'keys',
  version: '1',
  execute(tx, ctx) {
    ctx.set(tx.text(), tx.text());
    if (tx.index > 0) ctx.emit('later');
  },
  queries: { echo: (args) => args },
};`;

test('query, state and receipts print what an app has made, as text', async () => {
  const app = join(scratchDirectory(), 'app.js');
  writeFileSync(app, APP);
  const { url } = await startServer({ args: ['--app', app] });
  await connect({ url }).submitMany(['k1', 'k2\x1b[2J\u202e', 'z'], { wait: 'executed' });
  const pawl = (...args) => runPawl([...args, '--url', url]);
  const printed = async (...args) => (await pawl(...args)).stdout;

  expect(await printed('query', 'echo')).toBe('{}\n');
  expect(await printed('query', 'echo', 'null', '--json')).toBe('{"result":null,"executedTo":3}\n');
  expect(await pawl('query', 'echo', '{a}')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('must be JSON'),
  });
  expect(await pawl('query', 'other')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('it has echo'),
  });

  expect(await printed('state', 'k', '--reverse')).toBe(
    'k2\\u001b[2J\\u202e\t"k2\\u001b[2J\\u202e"\nk1\t"k1"\n',
  );
  expect(await printed('state', '--limit', '1', '--json')).toBe('{"key":"k1","value":"k1"}\n');

  const lines = (await printed('receipts', '--topic', 'later', '--until-idle')).trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).index)).toEqual([1, 2]);
});
