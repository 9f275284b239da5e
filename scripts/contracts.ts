import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { compileSolidity, readSources } from '@pawl/contract';

const OUT = 'dist/contracts';
/** The libraries have only internal functions, so nobody deploys or calls them. */
const SHIPPED = ['PawlSettlement', 'IPawlSettlement'];

const sources = readSources('packages/contract/contracts');
const compiled = compileSolidity(sources);

rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT, { recursive: true });
for (const [name, text] of Object.entries(sources)) writeFileSync(`${OUT}/${name}`, text);
for (const name of SHIPPED)
  writeFileSync(`${OUT}/${name}.json`, `${JSON.stringify(compiled[name], null, 2)}\n`);
