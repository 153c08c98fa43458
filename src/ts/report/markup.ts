// HTML in which every value is text, unless it was made here too.

/** @internal */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** @internal */
export type Content = Markup | string | number | false | undefined | readonly Content[];

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(textOf).join('');
  if (content === false || content === undefined) return '';
  return String(content)
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`)
    .replace(/(?![\t\n\r])[\p{Cc}\p{Bidi_Control}\p{Surrogate}]/gu, '\ufffd');
}

/** A template tag that escapes what is put in. @internal */
export const markup = (parts: TemplateStringsArray, ...contents: Content[]): Markup =>
  new Markup(parts.reduce((all, part, at) => all + textOf(contents[at - 1]) + part));

/** Its first cells head their rows. It scrolls by itself where the page is narrow. @internal */
export function table(headings: Content[], rows: Content[][], kind: 'numbers' | 'words'): Markup {
  const line = ([first, ...rest]: Content[]): Markup =>
    markup`<tr><th scope="row">${first}</th>${rest.map((cell) => markup`<td>${cell}</td>`)}</tr>`;
  const head = headings.map((heading) => markup`<th scope="col">${heading}</th>`);
  return markup`<div class="scroll" tabindex="0"><table class="${kind}">
    <thead><tr>${head}</tr></thead><tbody>${rows.map(line)}</tbody></table></div>`;
}
