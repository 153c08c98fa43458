// A cell as a number with a decimal point. `src/data/cells.rs` must agree.

const PLAIN = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}([, \u00a0\u202f]\d{3})+(\.\d*(e[+-]?\d+)?)?$/i;
const UNIT =
  /^([A-Z]{0,3}\$|[%¢-¥֏؋৳฿៛\u20a0-\u20cf﷼＄％￠￡￥￦円元]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|BRL|SEK|NOK|DKK|PLN|kr|zł|Kč|Ft)$/;

function bare(text: string): number {
  if (PLAIN.test(text)) return Number(text);
  return text.length <= 64 && GROUPED.test(text) ? Number(text.replace(/[,\s]/g, '')) : NaN;
}

/** The number, NaN for other text, and its currency or per cent sign. @internal */
export function parseAmount(cell: string): [number: number, unit?: string] {
  if (!isNaN(bare(cell)) || cell.length > 64) return [bare(cell)];
  const negated = (/^\((.*)\)$/s.exec(cell) ?? /^[-−](.*)$/s.exec(cell))?.[1];
  const [, before = '', number = '', after = ''] =
    /^([^\d.,-]*?)\s*([\d.,-](?:.*[\d.,-])?)\s*([^\d.,-]*)$/s.exec(
      negated ?? cell.replace(/^\+/, ''),
    ) ?? [];
  const unit = before + after;
  const isAmount = unit ? !(before && after) && UNIT.test(unit) : cell.startsWith('−');
  if (!isAmount) return [NaN];
  return [
    negated === undefined ? bare(number) : number.startsWith('-') ? NaN : -bare(number),
    unit,
  ];
}
