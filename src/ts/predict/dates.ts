// Dates and times as seconds since 1970. `src/data/dates.rs` must agree.

/** @internal */
export const DAY = 86_400;
/** @internal */
export const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');
const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const CLOCK =
  /^(\d\d?):(\d\d)(?::(\d\d))?(\.\d{1,9})? *(?:([ap])m *)?(?:z|utc|gmt)?(?:([+-])(\d\d)(?::*(\d\d))?)? *(?:\(.*)?$/s;

/** NaN stands for what is no date, here and below. */
function midnight(year: number, month: number, day: number): number {
  const time = Date.UTC(year, month - 1, day);
  const isReal = year >= 1700 && year <= 2200 && month >= 1 && month <= 12 && day >= 1;
  return isReal && time < Date.UTC(year, month, 1) ? time / 1000 : NaN;
}

const digits = (text: string | undefined, pattern: RegExp): number =>
  pattern.test(text ?? '') ? Number(text) : NaN;
const dayOf = (text = ''): number => digits(text.replace(/(st|nd|rd|th)$/, ''), /^\d\d?$/);
const placeIn = (names: string[], word = ''): number =>
  names.findIndex((name) => word.length >= 3 && name.startsWith(word)) + 1;

function yearOf(text = ''): number {
  const year = digits(text, /^(\d\d){1,2}$/);
  return text.length === 4 ? year : year + (year < 69 ? 2000 : 1900);
}

function inFigures(text: string): [number, number] {
  const [, first = '', mark, second = '', third] =
    /^(\d+)([-/.])(\d\d?)(?:\2(\d+))?$/.exec(text) ?? [];
  if (first.length === 4) {
    const isMonth = third === undefined && second.length === 2 && mark !== '.';
    const time = midnight(Number(first), Number(second), isMonth ? 1 : digits(third, /^\d\d?$/));
    return [time, time];
  }
  const part = mark === '.' && third?.length === 2 ? /^\d\d$/ : /^\d\d?$/;
  const a = digits(first, part);
  const b = digits(second, part);
  const year = yearOf(third);
  const dayFirst = midnight(year, b, a);
  const monthFirst = midnight(year, a, b);
  const preferred = isNaN(dayFirst) ? monthFirst : dayFirst;
  return [preferred, mark === '.' || isNaN(monthFirst) ? preferred : monthFirst];
}

function inWords(text: string): number {
  const parts = text.split(/[ ,\-/.]/).filter((part) => part !== '' && part !== 'at');
  if (placeIn(WEEKDAYS, parts[0])) parts.shift();
  const month = placeIn(MONTHS, parts.splice(placeIn(MONTHS, parts[0]) ? 0 : 1, 1)[0]);
  const [first, last, more] = parts;
  const year = digits(first, /^\d{4}$/);
  if (more !== undefined) return NaN;
  if (last === undefined) return midnight(year, month, 1);
  return isNaN(year)
    ? midnight(yearOf(last), month, dayOf(first))
    : midnight(year, month, dayOf(last));
}

function clock(text: string, isLocal: boolean): number {
  const [, hours, minute, second = 0, fraction = 0, half, sign, zoneHours = 0, zoneMinutes = 0] =
    CLOCK.exec(text) ?? [];
  let hour = Number(hours);
  if (half) hour = hour > 12 ? NaN : (hour % 12) + (half === 'p' ? 12 : 0);
  const ahead = (sign === '-' ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const seconds =
    60 * (60 * hour + Number(minute) - (isLocal ? 0 : ahead)) + Number(second) + Number(fraction);
  return hour < 24 && Number(minute) < 60 && Number(second) <= 60 ? seconds : NaN;
}

/** The moment if the day comes before the month, and if it comes after; NaN for other text. @internal */
export function parseDate(cell: string, isLocal: boolean): [number, number] {
  if (cell.length > 80) return [NaN, NaN];
  const text = cell.replace(/\p{White_Space}/gu, ' ').replace(/[A-Z]/g, (c) => c.toLowerCase());
  let date = text;
  let seconds = 0;
  const start = text.search(/\d*:/);
  if (start >= 0) {
    seconds = clock(text.slice(start), isLocal);
    if (start === 0) return [seconds, seconds];
    date = /[t ]/.test(text.charAt(start - 1))
      ? text.slice(0, start - 1).replace(/[ ,]+$/, '')
      : '';
  }
  const [a, b] = inFigures(date);
  return isNaN(a) ? [inWords(date) + seconds, inWords(date) + seconds] : [a + seconds, b + seconds];
}

/** 20240131, a spreadsheet's count of days, or seconds or milliseconds since 1970. @internal */
export function dateOfNumber(number: number): number {
  const compact = midnight(Math.trunc(number / 1e4), Math.trunc(number / 100) % 100, number % 100);
  if (Number.isInteger(number) && !isNaN(compact)) return compact;
  if (number >= 2e4 && number < 6e4) return Math.round((number - 25_569) * DAY);
  return [number, number / 1000].find((time) => time >= 1e8 && time < 1e11) ?? NaN;
}
