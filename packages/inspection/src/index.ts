export { attachInspector } from './attach';
export { Inspection } from './inspection';
export { statechartsPage } from './statecharts';
