// Types that are derived from schemas, written out as plain interfaces for the published declarations.
import { dirname, relative } from 'node:path';
import ts from 'typescript';

const NAMED_IN = /\/(protocol\/src\/[\w/]+|config\/schema)\.ts$/;
const DERIVED = /^typeof \w+\.Type$/;
const PRIMITIVE = ~(ts.TypeFlags.Object | ts.TypeFlags.Union);

/** Returns the function that rewrites the declarations emitted for one source file. */
export function plainTypes(program: ts.Program): (file: ts.SourceFile, declarations: string) => string {
  const checker = program.getTypeChecker();
  const aliases = new Map(
    program
      .getSourceFiles()
      .filter(({ fileName }) => NAMED_IN.test(fileName))
      .flatMap(({ statements }) => statements.filter(ts.isTypeAliasDeclaration))
      .map((alias) => [checker.getTypeAtLocation(alias), alias]),
  );

  function reference(type: ts.Type, from: string): string {
    const alias = aliases.get(type);
    if (!alias || type.flags & PRIMITIVE) return spellOut(type, from);
    const home = alias.getSourceFile().fileName;
    const path = `./${relative(dirname(from), home).replace(/\.ts$/, '')}`;
    return home === from ? alias.name.text : `import('${path}').${alias.name.text}`;
  }

  function spellOut(type: ts.Type, from: string): string {
    if (type.flags & PRIMITIVE) return checker.typeToString(type);
    if (type.isUnion()) {
      const members = type.types.filter(({ flags }) => !(flags & ts.TypeFlags.Undefined));
      const texts = members.map((member) => reference(member, from));
      const nullLast = texts.toSorted((a, b) => Number(a === 'null') - Number(b === 'null'));
      return nullLast.join(' | ').replace('false | true', 'boolean');
    }
    const [item, value] = [type.getNumberIndexType(), type.getStringIndexType()];
    if (item) return `readonly (${reference(item, from)})[]`;
    if (value) return `Readonly<Record<string, ${reference(value, from)}>>`;
    const place = ({ declarations }: ts.Symbol): number => declarations?.[0]?.pos ?? 0;
    const inOrder = type.getProperties().toSorted((a, b) => place(a) - place(b));
    const properties = inOrder.map((property) => {
      const comment = ts.displayPartsToString(property.getDocumentationComment(checker));
      const optional = property.flags & ts.SymbolFlags.Optional ? '?' : '';
      const member = `readonly ${property.name}${optional}: ${reference(checker.getTypeOfSymbol(property), from)};`;
      return comment ? `/** ${comment} */\n${member}` : member;
    });
    return `{\n${properties.join('\n')}\n}`;
  }

  return (file, declarations) =>
    [...aliases].reduce((text, [type, alias]) => {
      if (alias.getSourceFile().fileName !== file.fileName || !DERIVED.test(alias.type.getText()))
        return text;
      const [name, plain] = [alias.name.text, spellOut(type, file.fileName)];
      const declaration = type.isUnion() ? `type ${name} = ${plain};` : `interface ${name} ${plain}`;
      return text.replace(`type ${name} = ${alias.type.getText()};`, () => declaration);
    }, declarations);
}
