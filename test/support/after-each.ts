import { runCleanups } from './cleanup';

afterEach(runCleanups);
