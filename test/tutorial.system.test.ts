import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchDirectory } from './support/cleanup';
import { CLI, startServer, type Server } from './support/process';

const ROOT = join(__dirname, '..');
const DEFAULT_URL = 'http://127.0.0.1:7340';

/** A project with pawl and tsx installed. */
function emptyProject() {
  const cwd = scratchDirectory();
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  symlinkSync(ROOT, join(cwd, 'node_modules/pawl'));
  symlinkSync(join(ROOT, 'node_modules/sodium-native'), join(cwd, 'node_modules/sodium-native'));
  symlinkSync(join(ROOT, 'node_modules/.bin/tsx'), join(cwd, 'node_modules/.bin/tsx'));
  writeFileSync(join(cwd, 'node_modules/.bin/pawl'), `#!/bin/sh\nexec node '${CLI}' "$@"\n`, { mode: 0o755 });
  return cwd;
}

function patternOf(shown: string) {
  const literals = shown
    .trim()
    .split('…')
    .map((text) => text.replace(/[^\w\s]/g, '\\$&'));
  return new RegExp(`^${literals.join('.*')}$`, 's');
}

const unindented = (code: string) => code.replace(/^ +/gm, '');

test.each(['tutorial', 'exchange', 'proofs', 'audit-log'])(
  'the commands of docs/%s.md print what it shows',
  async (page) => {
    let cwd = emptyProject();
    const tutorial = readFileSync(join(ROOT, `docs/${page}.md`), 'utf8');
    let server: Server | undefined;
    let commands = 0;

    // The node gets a free port, and the commands are pointed at it.
    async function run(command: string) {
      commands++;
      // The packages are in the directory above. The test of the templates runs a real install.
      if (command === 'npm install') return '';
      if (command.startsWith('cd ')) return ((cwd = join(cwd, command.slice(3))), '');
      if (command.startsWith('npx pawl serve')) {
        server = await startServer({ cwd, data: '.pawl', args: command.split(' ').slice(3) });
        return server.stdout().replace(server.url, DEFAULT_URL);
      }
      const env = { ...process.env, PAWL_URL: server?.url, npm_config_offline: 'true' };
      const pointed = command.replaceAll(DEFAULT_URL, server?.url);
      return (await promisify(execFile)('sh', ['-c', pointed], { cwd, env })).stdout;
    }

    for (const [, prose, info, text] of tutorial.matchAll(/(.*?)^```(\w[^\n]*)\n(.*?)^```$/gms)) {
      if (prose.includes('Stop the node')) expect((await server.kill('SIGINT')).code).toBe(0);
      if (prose.includes('Kill the node')) await server.kill();
      const [, quoted] = /from="(.+)"/.exec(info) ?? [];
      if (quoted) {
        expect(unindented(readFileSync(join(cwd, quoted), 'utf8'))).toContain(unindented(text));
        continue;
      }
      if (info !== 'console') {
        writeFileSync(join(cwd, /title="(.+)"/.exec(info)[1]), text);
        continue;
      }
      for (const step of text.split(/^\$ /m).slice(1)) {
        const [command, ...shown] = step.split('\n');
        expect({ command, output: (await run(command)).trim() }).toEqual({
          command,
          output: expect.stringMatching(patternOf(shown.join('\n'))),
        });
      }
    }
    expect(commands).toBe(tutorial.match(/^\$ /gm).length);
  },
  180_000,
);
