import { isLiteral, isTypeLiteral, isUnion, type AST } from '@effect/schema/AST';
import { MODELS } from '../models';

/** By kind of actor, the types of event that its schema allows. */
export function eventTypes(): Record<string, string[]> {
  return Object.fromEntries(MODELS.map(({ kind, events }) => [kind, [...new Set(typesIn(events.ast))]]));
}

function typesIn(schema: AST): string[] {
  if (isUnion(schema)) return schema.types.flatMap(typesIn);
  const tag = isTypeLiteral(schema) && schema.propertySignatures.find(({ name }) => name === 'type')?.type;
  return tag && isLiteral(tag) ? [String(tag.literal)] : [];
}
