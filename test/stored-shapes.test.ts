import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MODELS } from '@pawl/actors';
import { FORMAT_VERSION } from '@pawl/journal';
import { factsOf, stateVersionOf } from '@pawl/runtime';

const shapesFile = (format) => join(__dirname, `fixtures/format-${format}/shapes.json`);
const shapesOf = (format) => JSON.parse(readFileSync(shapesFile(format), 'utf8'));

/** The names and types of a schema's fields, whatever Effect calls its parts. */
function outline(ast) {
  const fields = ast.propertySignatures?.map(
    ({ name, type, isOptional }) => `${name}${isOptional ? '?' : ''}: ${outline(type)}`,
  );
  if (fields) return `{ ${fields.join(', ')} }`;
  if (ast.types) return ast.types.map(outline).join(' | ');
  if (ast.rest) return `[${ast.rest.map(({ type }) => outline(type))}]`;
  return ast.from ? outline(ast.from) : String(ast);
}

const today = Object.fromEntries(
  MODELS.flatMap((model) => {
    const { kind, events, state, tables = [] } = model;
    const schemas = factsOf(events.ast).length > 0 ? (events.ast.types ?? [events.ast]) : [];
    return [
      ...schemas.map((ast) => [`${kind} event ${Object.values(factsOf(ast)[0]).join(' ')}`, outline(ast)]),
      ...(schemas.length > 0 ? [[`${kind} state ${stateVersionOf(model)}`, outline(state.ast)]] : []),
      ...tables.map(({ letter }) => [`table ${letter}`, kind]),
    ];
  }),
);

// For a format that is not yet released: PAWL_WRITE_SHAPES=1 npx jest test/stored-shapes
if (process.env.PAWL_WRITE_SHAPES)
  writeFileSync(shapesFile(FORMAT_VERSION), `${JSON.stringify(today, null, 2)}\n`);

test('nothing is stored that the last release cannot read, unless FORMAT_VERSION was raised', () => {
  expect(today).toEqual(shapesOf(FORMAT_VERSION));
});

test('a shape that was ever stored keeps its meaning: a change takes a new version of the event or state', () => {
  for (let format = 1; format <= FORMAT_VERSION; format++) {
    const stillRead = Object.entries(shapesOf(format)).filter(
      ([name]) => name in today || !name.includes(' state '),
    );
    expect(today).toMatchObject(Object.fromEntries(stillRead));
  }
});
