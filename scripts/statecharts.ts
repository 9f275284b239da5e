import { writeFileSync } from 'node:fs';
import { statechartsPage } from '@pawl/inspection';

writeFileSync('docs/statecharts.md', statechartsPage());
