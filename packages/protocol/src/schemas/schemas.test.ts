import * as JSONSchema from '@effect/schema/JSONSchema';
import * as Schema from '@effect/schema/Schema';
import vectors from '../fixtures/vectors.json';
import * as p from '../index';

describe('the schemas', () => {
  it('take the known answers as they are', () => {
    const decode = (schema, value) => Schema.decodeUnknownSync(schema)(value, { onExcessProperty: 'error' });
    const { receipts, diff, ...block } = vectors.blocks[1];
    for (const [schema, value] of [
      [p.TxSchema, vectors.txs[1]],
      [p.BatchSchema, vectors.batches[1]],
      [p.BlockSchema, block],
      [p.BlockContentsSchema, { receipts, diff }],
      [p.BlockConfigSchema, vectors.blockConfig],
    ])
      expect(decode(schema, value)).toEqual(value);
  });

  it('keep a key named __proto__', () => {
    const text = '{"__proto__":{"__proto__":1}}';
    expect(JSON.stringify(Schema.decodeUnknownSync(p.DiffSchema)(JSON.parse(text)))).toBe(text);
  });

  it('refuse what is not a count, a hash or JSON', () => {
    expect([0, 2 ** 53 - 1, -1, 0.5, 2 ** 53, '1'].filter((n) => Schema.is(p.CountSchema)(n))).toEqual([
      0,
      2 ** 53 - 1,
    ]);
    expect(['A'.repeat(64), 'a'.repeat(63)].some((text) => Schema.is(p.HashSchema)(text))).toBe(false);
    expect([undefined, [NaN], { a: 1n }].some((value) => Schema.is(p.JsonSchema)(value))).toBe(false);
  });

  it('all have a JSON Schema', () => {
    const schemas = Object.entries(p).filter(([name]) => name.endsWith('Schema'));
    expect(schemas.length).toBeGreaterThan(20);
    for (const [, schema] of schemas) expect(JSONSchema.make(schema)).toHaveProperty('$schema');
  });
});
