//! What the text of one cell means. Saved models depend on these rules: see `docs/model-format.md`.

use std::borrow::Cow;

use super::unicode::{composed, folded};

/// `str::trim`, with a fast path for ASCII that decodes no characters.
#[inline]
pub fn trimmed(cell: &str) -> &str {
    let is_bare =
        |cell: &str| matches!(cell.as_bytes(), [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~']);
    let cell = if is_bare(cell) { cell } else { cell.trim_ascii() };
    if is_bare(cell) { cell } else { cell.trim() }
}

/// `cell` must already be trimmed.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 7] = ["", "?", "na", "n/a", "#n/a", "nan", "null"];
    cell.len() <= 4 && SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

/// Currencies that are written in letters.
const CURRENCIES: [&str; 18] = [
    "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "CNY", "INR", "BRL", "SEK", "NOK", "DKK",
    "PLN", "kr", "zł", "Kč", "Ft",
];

fn is_unit_sign(c: char) -> bool {
    matches!(c, '$' | '%' | '¢'..='¥' | '֏' | '؋' | '৳' | '฿' | '៛' | '\u{20a0}'..='\u{20cf}')
        || matches!(c, '﷼' | '＄' | '％' | '￠' | '￡' | '￥' | '￦' | '円' | '元')
}

/// Splits an amount such as `-$5`, `(R$ 5)`, `5 %` or `5 kr` into (is negative, unit, number).
fn amount(cell: &str) -> Option<(bool, &str, &str)> {
    let is_plain = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_lowercase();
    if cell.as_bytes().iter().all(is_plain) && !cell.starts_with("kr") && !cell.ends_with("kr") {
        return None;
    }
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or_else(|| cell.strip_prefix(['-', '−']));
    let text = negated.or_else(|| cell.strip_prefix('+')).unwrap_or(cell);
    let is_figure = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '-');
    let start = text.find(is_figure)?;
    let end = text.rfind(is_figure)? + 1;
    let unit = match (text[..start].trim_end(), text[end..].trim_start()) {
        (unit, "") | ("", unit) => unit,
        _ => return None,
    };
    let mut signs = unit.trim_start_matches(|c: char| c.is_ascii_uppercase()).chars();
    let is_sign =
        signs.next().is_some_and(|c| is_unit_sign(c) && (c == '$' || unit.starts_with(c)));
    let is_unit = match unit {
        // With no unit, accept only a Unicode minus: brackets alone may mark a footnote.
        "" => cell.starts_with('−'),
        _ => (is_sign && signs.next().is_none() && unit.len() <= 4) || CURRENCIES.contains(&unit),
    };
    is_unit.then_some((negated.is_some(), unit, &text[start..end]))
}

/// The currency or per cent sign of an amount.
pub fn unit_of(cell: &str) -> Option<&str> {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
    if is_plain(cell.as_bytes().first()) && is_plain(cell.as_bytes().last()) {
        return None;
    }
    amount(cell).map(|(_, unit, _)| unit).filter(|unit| !unit.is_empty())
}

impl Decimal {
    /// Parses a finite number. A currency or per cent sign is ignored, so `5%` is 5.
    pub fn parse(self, cell: &str) -> Option<f64> {
        self.bare(cell).or_else(|| {
            let (is_negated, _, number) = amount(Some(cell).filter(|cell| cell.len() <= 64)?)?;
            let number = self.bare(number).filter(|_| !(is_negated && number.starts_with('-')))?;
            Some(if is_negated { -number } else { number })
        })
    }

    /// Parses a finite number, with the other mark or spaces as optional thousands separators.
    fn bare(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let finite = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
        if self == Self::Point
            && let Some(number) = finite(cell)
        {
            return Some(number);
        }
        let digits = cell.strip_prefix(['+', '-']).unwrap_or(cell);
        if cell.len() > 64 || !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
            return None;
        }
        let is_gap = |c| c == other || matches!(c, ' ' | '\u{a0}' | '\u{202f}');
        if !digits
            .chars()
            .all(|c| c.is_ascii_digit() || is_gap(c) || c == mark || "eE+-".contains(c))
        {
            return None;
        }
        let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
        let is_group = |(at, group): (usize, &str)| {
            let fits = if at > 0 { group.len() == 3 } else { group.len() <= 3 };
            fits && group.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_grouped = !whole.starts_with('0') && whole.split(is_gap).enumerate().all(is_group);
        if fraction.contains(is_gap) || (whole.contains(is_gap) && !is_grouped) {
            return None;
        }
        let plain = cell.chars().filter(|&c| !is_gap(c)).map(|c| if c == mark { '.' } else { c });
        finite(&plain.collect::<String>())
    }
}

/// Whether a cell is a whole number with a leading zero, such as `007`.
pub fn is_padded(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// What a cell says, if it is one of the usual spellings of true and false.
pub fn truth(cell: &str) -> Option<bool> {
    const SPELLINGS: [[&str; 6]; 2] =
        [["false", "f", "no", "n", "0", "0.0"], ["true", "t", "yes", "y", "1", "1.0"]];
    let is_in = |spellings: &[&str; 6]| spellings.iter().any(|own| cell.eq_ignore_ascii_case(own));
    SPELLINGS.iter().position(is_in).map(|side| side == 1)
}

/// A cell's normalised category; the empty string if it is missing.
#[inline]
pub fn category(cell: &str) -> Cow<'_, str> {
    // Too long to be a missing value or a flag.
    if cell.len() > 5 && is_graphic(cell) { cell.into() } else { respelled(cell) }
}

#[inline]
fn is_graphic(cell: &str) -> bool {
    cell.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic())
}

fn respelled(cell: &str) -> Cow<'_, str> {
    if is_missing(cell) {
        return "".into();
    }
    if let Some(flag) = ["true", "false"].into_iter().find(|flag| cell.eq_ignore_ascii_case(flag)) {
        return flag.into();
    }
    if is_graphic(cell) {
        return cell.into();
    }
    composed(cell).split_whitespace().collect::<Vec<_>>().join(" ").into()
}

/// A key for loose matching: case is folded, and a decimal loses its trailing zeros.
pub fn loose_category(category: &str) -> Cow<'_, str> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if category.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase() && byte != b'.') {
        return category.into();
    }
    match category.strip_prefix('-').unwrap_or(category).split_once('.') {
        Some((whole, fraction)) if is_digits(whole) && is_digits(fraction) => {
            category.trim_end_matches('0').trim_end_matches('.').into()
        }
        _ => folded(category).into(),
    }
}

/// A cell in the form used by `Column::fillers`, the words that stand for a missing value.
pub fn filler(cell: &str) -> String {
    folded(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_with_either_mark() {
        let cases = [
            ("12", Some(12.0), Some(12.0)),
            ("-1.5e2", Some(-150.0), None),
            ("-1,5e2", None, Some(-150.0)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1,234.5", Some(1234.5), None),
            ("1.234.567,5", None, Some(1234567.5)),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("1,2,3", None, None),
            ("31.01.2024", None, None),
            ("inf", None, None),
            ("1e999", None, None),
            ("-", None, None),
            ("$1,200.50", Some(1200.5), None),
            ("($5)", Some(-5.0), Some(-5.0)),
            ("-R$ 5", Some(-5.0), Some(-5.0)),
            ("₹-5", Some(-5.0), Some(-5.0)),
            ("1.200,5\u{a0}€", None, Some(1200.5)),
            ("4.5%", Some(4.5), None),
            ("12 kr", Some(12.0), Some(12.0)),
            ("−3", Some(-3.0), Some(-3.0)),
            ("(3)", None, None),
            ("$5%", None, None),
            ("3 kg", None, None),
            ("$5-$10", None, None),
        ];
        for (cell, point, comma) in cases {
            let read = (Decimal::Point.parse(cell), Decimal::Comma.parse(cell));
            assert_eq!(read, (point, comma), "{cell}");
        }
    }

    #[test]
    fn spellings_of_one_category_agree() {
        assert_eq!(category("Sa\u{303}o\u{a0}\n Paulo"), "São Paulo");
        assert_eq!((category("TRUE"), category("N/A")), ("true".into(), "".into()));
    }
}
