import { writeFileSync } from 'node:fs';
import { processMachine } from '@pawl/app-host';
import { memberMachine } from '@pawl/cluster';
import { statechartsPage } from '@pawl/inspection';

writeFileSync('docs/statecharts.md', statechartsPage(memberMachine, processMachine));
