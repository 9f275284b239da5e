export { chartOf, MACHINES } from './chart';
export { eventTypes } from './event-types';
export { Inspection } from './inspection';
