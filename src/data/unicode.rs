//! Unicode normalisation. In wasm it calls the JavaScript host, as `symsgd/predict` does.

use std::borrow::Cow;

#[cfg(target_arch = "wasm32")]
mod tables {
    use js_sys::JsString;

    pub fn nfc(text: &str) -> String {
        JsString::from(text).normalize("NFC").into()
    }

    pub fn lower_nfkc(text: &str) -> String {
        JsString::from(text).normalize("NFKC").to_lower_case().into()
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod tables {
    use unicode_normalization::UnicodeNormalization;

    pub fn nfc(text: &str) -> String {
        text.nfc().collect()
    }

    pub fn lower_nfkc(text: &str) -> String {
        text.nfkc().collect::<String>().to_lowercase()
    }
}

/// The boundaries of the ranges of letters and digits (`Alphabetic` or `N`) in Unicode 17, pinned
/// because the compiler's and the host's versions may differ. The file, which `symsgd/predict`
/// reads too, has the lengths of alternating ranges of other characters and of letters.
static LETTER_EDGES: [u32; include!("letters.json").len()] = {
    let mut edges = include!("letters.json");
    let mut at = 1;
    while at < edges.len() {
        edges[at] += edges[at - 1];
        at += 1;
    }
    edges
};

pub fn is_letter_or_digit(c: char) -> bool {
    LETTER_EDGES.partition_point(|&edge| edge <= c as u32) % 2 == 1
}

/// NFC: an accent is the same whether it is stored with its letter or after it.
pub fn composed(text: &str) -> Cow<'_, str> {
    // 0xcc is the first byte of U+0300, and NFC changes nothing below that.
    if text.bytes().all(|byte| byte < 0xcc) { text.into() } else { tables::nfc(text).into() }
}

/// NFKC, then lower case.
pub fn folded(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { tables::lower_nfkc(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_are_those_of_unicode_17() {
        assert!("a7éж٣\u{10940}".chars().all(is_letter_or_digit));
        assert!(!" _«€\u{10ffff}".chars().any(is_letter_or_digit));
        if char::UNICODE_VERSION.0 == 17 {
            assert!(('\0'..=char::MAX).all(|c| is_letter_or_digit(c) == c.is_alphanumeric()));
        }
    }
}
