// The interfaces of options → src/ts/generated/options.ts. An option is declared once, as a field
// with a doc comment; its run-time check, its flag and that flag's help follow from it.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { generated } from './build-wasm.js';
import { root } from './shell.js';

/** The checks of `src/ts/options.ts`, by type. Any other type is checked where it is used. */
const CHECKS = new Map([
  ['boolean', 'boolean'],
  ['number', 'number'],
  ['Count', 'count'],
  ['string', 'string'],
  ["'.' | ','", 'string'],
  ['AbortSignal', 'signal'],
]);

/** The exported interfaces whose doc comment has `@options`. */
function interfaces() {
  const folder = join(root, 'src', 'ts');
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return paths
    .filter((path) => path.endsWith('.ts') && !path.startsWith('generated'))
    .map((path) => readFileSync(join(folder, path), 'utf8'))
    .filter((code) => code.includes('@options'))
    .flatMap((code) => ts.createSourceFile('', code, ts.ScriptTarget.Latest, true).statements)
    .filter(ts.isInterfaceDeclaration)
    .filter((node) => ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'options'));
}

/** @param {ts.PropertySignature} field */
function describe(field) {
  const type = field.type?.getText() ?? '';
  const [comment] = ts.getJSDocCommentsAndTags(field);
  const doc = (ts.getTextOfJSDocComment(comment?.comment) ?? '').replace(/\s+/g, ' ');
  const plain = doc.replace(/`'?|'?`/g, '').replace(/'(?=[ ,.]|$)/g, '');
  const usual = /The default is (.+?)\.( |$)/.exec(plain)?.[1];
  const [first] = plain.split(/\.(?: |$)/);
  return {
    name: field.name.getText(),
    check:
      field.type && ts.isFunctionTypeNode(field.type) ? 'function' : (CHECKS.get(type) ?? 'any'),
    type,
    help:
      first.replace(/^[A-Z](?![A-Z\d])/, (letter) => letter.toLowerCase()) +
      (usual ? ` (default: ${usual})` : ''),
  };
}

export function buildOptions() {
  const lines = interfaces().flatMap((node) => {
    const name = node.name.text.replace(/(?<=.)[A-Z]/g, '_$&').toUpperCase();
    const fields = node.members.filter(ts.isPropertySignature).map(describe);
    const checks = Object.fromEntries(fields.map(({ name, check }) => [name, check]));
    const declared = Object.fromEntries(
      fields.map(({ name, type, help }) => [name, { type, help }]),
    );
    return [
      `export const ${name}_CHECKS = ${JSON.stringify(checks)} as const;`,
      `export const ${name}_FIELDS = ${JSON.stringify(declared)};`,
    ];
  });
  writeFileSync(join(generated, 'options.ts'), `${lines.join('\n')}\n`);
}
