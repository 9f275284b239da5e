export { attachInspector } from './attach';
export { createInspection, type Inspection } from './inspection';
export { statechartsPage } from './statecharts';
