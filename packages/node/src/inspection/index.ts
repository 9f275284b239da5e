export { Inspection } from './inspection';
export { statechartsPage } from './statecharts';
