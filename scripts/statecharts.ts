import { writeFileSync } from 'node:fs';
import { statechartsPage } from '@pawl/node';

writeFileSync('docs/statecharts.md', statechartsPage());
