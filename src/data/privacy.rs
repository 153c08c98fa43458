//! Which words and categories a saved model may spell out. The others are saved as a short hash,
//! their "alias". `docs/data.md` says what that does and does not hide.

use super::terms::hash;

/// By default, text in fewer distinct rows than this is hidden.
pub const MIN_READABLE_ROWS: u32 = 5;
/// A category with this many digits may be a phone, card or account number.
const LONG_NUMBER_DIGITS: usize = 7;
const FILLER_BITS: u32 = 22;
/// Starts an alias. No token has it.
const MARK: char = '\x7f';

/// The top `bits` of the term's hash in hexadecimal, after the mark.
pub struct Alias {
    bytes: [u8; 9],
    length: usize,
}

impl Alias {
    #[inline]
    pub fn of(term: &str, bits: u32) -> Self {
        let kept = hash(term) >> (32 - bits);
        let digits = bits.div_ceil(4) as usize;
        let mut bytes = [MARK as u8; 9];
        for (place, byte) in bytes[1..=digits].iter_mut().rev().enumerate() {
            *byte = b"0123456789abcdef"[(kept >> (4 * place)) as usize & 15];
        }
        Self { bytes, length: 1 + digits }
    }

    /// The hash that a saved term keeps, with its lost bits as zeros; `None` if it is no alias.
    pub fn hash_in(term: &str, bits: u32) -> Option<u32> {
        u32::from_str_radix(term.strip_prefix(MARK)?, 16).ok()?.checked_shl(32 - bits)
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length]).expect("an alias is ASCII")
    }
}

/// So many bits that one unknown term in 256 at most is taken for a hidden one, and so few that a
/// great many numbers share each alias.
pub fn alias_bits(terms: usize) -> u32 {
    (terms.max(1).ilog2() + 9).clamp(22, 30)
}

pub fn is_alias(term: &str) -> bool {
    term.starts_with(MARK)
}

/// The display name of a saved term.
pub fn shown(term: &str) -> String {
    term.strip_prefix(MARK).map_or_else(|| term.to_owned(), |hash| format!("(hidden {hash})"))
}

fn is_address(text: &str) -> bool {
    text.contains('@') && text.contains(char::is_alphanumeric)
}

/// Whether a term is hidden however common it is. Long numbers are often written in groups, so
/// three digits are enough, unless they are a year's.
pub fn is_private_term(term: &str) -> bool {
    let is_year = |word: &str| word.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    match term.bytes().filter(u8::is_ascii_digit).count() {
        ..=2 => is_address(term),
        4 => is_address(term) || !term.split(' ').any(is_year),
        _ => true,
    }
}

/// Whether a category is hidden however common it is.
pub fn is_private_category(name: &str) -> bool {
    name.bytes().filter(u8::is_ascii_digit).count() >= LONG_NUMBER_DIGITS
        || is_address(name)
        || is_alias(name)
}

pub fn hidden_filler(word: &str) -> String {
    Alias::of(word, FILLER_BITS).as_str().into()
}

/// The index of `word` among a column's fillers, of which some may be hidden.
pub fn find_filler(fillers: &[String], word: &str) -> Option<usize> {
    let alias = Alias::of(word, FILLER_BITS);
    fillers.iter().position(|filler| filler == word || filler == alias.as_str())
}
