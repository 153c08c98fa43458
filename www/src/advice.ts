// The package's messages name its options. The page has controls in their place.
const CONTROLS: Record<string, string> = {
  sheet: 'Sheet',
  header: 'Header',
  delimiter: 'Delimiter',
  decimal: 'Decimal mark',
  quotes: 'Quotes',
  encoding: 'Encoding',
  skipLines: 'Skip lines',
  dayFirst: 'Dates',
  format: 'Read as',
};

const NAME = `(?:${Object.keys(CONTROLS).join('|')})`;
const VALUE = String.raw`(?:true|false|\d+|'[^']*'|"[^"]*")`;
const OPTION = String.raw`${NAME}\b(?:: ${VALUE}(?: or ${VALUE})*)?`;
const READING = new RegExp(`pass (?:its )?${OPTION}(?: or ${OPTION})*`, 'g');
const KIND = '(?:numeric|categorical|text|date|id|ignore)';

function controlsIn(advice: string): string {
  const names = new Set(advice.match(new RegExp(NAME, 'g')));
  const titles = [...names].map((name) => `“${CONTROLS[name] ?? name}”`);
  return `set ${titles.join(' or ')} under Reading options`;
}

export const inPageWords = (message: string): string =>
  message
    .replace(READING, controlsIn)
    .replace(/pass loss: '(\w+)'(, or else list them in the classes option)?/, 'choose the $1 loss')
    .replace(
      /train with the column listed in categorical or ignore/,
      'choose another kind for the column',
    )
    .replace(/: add rows of another, or list all in the classes option/, '')
    .replace(/pass a lower hashBits/, 'leave some out')
    .replace(/pass label\b( to say which column holds the labels)?/, 'choose the label')
    .replace(
      new RegExp(
        String.raw`\blist (it|them|(?:the|that|this) column) (?:in|as) ${KIND}(?: or (?:in )?${KIND})*\b`,
        'g',
      ),
      'choose another kind for $1',
    );
