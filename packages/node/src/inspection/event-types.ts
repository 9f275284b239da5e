import { eventTypesOf } from '@pawl/runtime';
import { MODELS } from '../models';

/** By kind of actor, the types of event that its schema allows. */
export function eventTypes(): Record<string, string[]> {
  return Object.fromEntries(MODELS.map((model) => [model.kind, eventTypesOf(model)]));
}
