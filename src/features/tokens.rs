//! The tokeniser. Saved models depend on these rules, which `docs/model-format.md` states.

use std::borrow::Cow;
use std::ops::Range;

use wide::u8x16;

use crate::data::Ngrams;
use crate::data::terms::Key;
use crate::data::unicode::{folded, is_letter_or_digit};
use crate::error::Result;
use crate::memory;
use crate::simd::within;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gap,
    Word,
    /// A character of a script that puts no spaces between words.
    Unspaced,
    Symbol,
    /// ASCII punctuation that can carry meaning, as in `c++` and `:(`.
    Sign,
}

/// The term that each number of `LONG_NUMBER_DIGITS` digits or more adds.
const LONG_NUMBER: &str = "(long number)";
const LONG_NUMBER_DIGITS: usize = 5;
/// A longer run of signs is cut to this many.
const MAX_SIGNS: usize = 3;

fn is_sign(byte: u8) -> bool {
    byte.is_ascii_punctuation() && !b".,'\"-_".contains(&byte)
}

/// The token of a run of signs. `#` becomes `♯`, since it marks a character n-gram.
fn sign_token(run: &str) -> Cow<'_, str> {
    let run = &run[..run.len().min(MAX_SIGNS)];
    if run.contains('#') { run.replace('#', "♯").into() } else { run.into() }
}

#[inline]
fn is_long_number(token: &str) -> bool {
    token.len() >= LONG_NUMBER_DIGITS && token.bytes().all(|byte| byte.is_ascii_digit())
}

/// Visits the part of each e-mail address up to its `@` as one term, and blanks it out, so that
/// the name in it is no word.
fn take_addresses(
    lower: &mut String,
    visit: &mut impl FnMut(&str, Key) -> Result<()>,
) -> Result<()> {
    let mut from = 0;
    while let Some(at) = memchr::memchr(b'@', &lower.as_bytes()[from..]).map(|at| from + at) {
        let bytes = lower.as_bytes();
        let is_local = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._%+-".contains(byte);
        let start = at - bytes[from..at].iter().rev().take_while(is_local).count();
        from = at + 1;
        if start < at && bytes.get(from).is_some_and(u8::is_ascii_alphanumeric) {
            visit_part(lower, start..from, visit)?;
            // SAFETY: ASCII is replaced by ASCII.
            unsafe { lower.as_bytes_mut()[start..from].fill(b' ') };
        }
    }
    Ok(())
}

/// For a character outside ASCII.
fn class_of(c: char) -> Class {
    match c as u32 {
        // Thai and Lao, Myanmar, Khmer, kana, and Han.
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff => Class::Unspaced,
        0x3400..=0x9fff | 0x20000..=0x3ffff => Class::Unspaced,
        // Emoji.
        0x2600..=0x27bf | 0x1f300..=0x1faff => Class::Symbol,
        // Accents and Indic signs, which are inside words but not all alphabetic.
        0x300..=0x36f | 0x900..=0x963 | 0x966..=0xdff => Class::Word,
        _ if is_letter_or_digit(c) => Class::Word,
        _ => Class::Gap,
    }
}

/// The tokens of a text that is already in lower case.
fn tokens(text: &str, has_signs: bool) -> impl Iterator<Item = (Range<usize>, Class)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    // The class and length of a character; ASCII needs no decoding.
    let character = move |at: usize| match *bytes.get(at)? {
        b'0'..=b'9' | b'a'..=b'z' => Some((Class::Word, 1)),
        byte if has_signs && is_sign(byte) => {
            Some((Class::Sign, bytes[at..].iter().take_while(|&&byte| is_sign(byte)).count()))
        }
        0..=0x7f => Some((Class::Gap, 1)),
        _ => text[at..].chars().next().map(|c| (class_of(c), c.len_utf8())),
    };
    let word_end = move |mut at: usize| {
        loop {
            at += bytes[at..].iter().take_while(|b| matches!(b, b'0'..=b'9' | b'a'..=b'z')).count();
            match bytes.get(at).filter(|byte| !byte.is_ascii()).and_then(|_| character(at)) {
                Some((Class::Word, length)) => at += length,
                _ => return at,
            }
        }
    };
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let (class, length) = character(at)?;
            at = if class == Class::Word { word_end(at + length) } else { at + length };
            if class != Class::Gap {
                return Some((start..at, class));
            }
        }
    })
}

/// A fast [`tokens`] for ASCII, with each token's key. The signs come after the words.
#[inline]
fn each_ascii_token(
    text: &str,
    has_signs: bool,
    mut visit: impl FnMut(&str, Key) -> Result<()>,
) -> Result<()> {
    let mut lower = memory::zeroed((text.len() + 8).next_multiple_of(64))?;
    lower[..text.len()].copy_from_slice(text.as_bytes());
    lower.make_ascii_lowercase();
    let mut lower = String::from_utf8(lower).expect("ASCII stays ASCII");
    let is_word = |lanes| within::<b'a', b'z'>(lanes) | within::<b'0', b'9'>(lanes);
    if !has_signs {
        return each_run(&lower, is_word, visit);
    }
    take_addresses(&mut lower, &mut visit)?;
    let mut long_numbers = 0;
    each_run(&lower, is_word, |word, key| {
        long_numbers += usize::from(is_long_number(word));
        visit(word, key)
    })?;
    (0..long_numbers).try_for_each(|_| visit(LONG_NUMBER, Key::of(LONG_NUMBER)))?;
    let is_sign = |lanes| {
        let marks =
            within::<b'!', b'!'>(lanes) | within::<b'#', b'&'>(lanes) | within::<b'(', b'+'>(lanes);
        let brackets =
            within::<b'[', b'^'>(lanes) | within::<b'`', b'`'>(lanes) | within::<b'{', b'~'>(lanes);
        marks | brackets | within::<b'/', b'/'>(lanes) | within::<b':', b'@'>(lanes)
    };
    each_run(&lower, is_sign, |run, _| {
        let token = sign_token(run);
        visit(&token, Key::of(&token))
    })
}

/// Visits each run of bytes of one class in a padded text. Finding the boundaries 64 bytes at a
/// time saves a mispredicted branch at each end of a run.
#[inline]
fn each_run(
    lower: &str,
    is_in_class: impl Fn(u8x16) -> u8x16,
    mut visit: impl FnMut(&str, Key) -> Result<()>,
) -> Result<()> {
    let bytes = lower.as_bytes();
    let mut open = 0;
    let mut before = 0;
    for (first, block) in (0..).step_by(64).zip(bytes.as_chunks::<64>().0) {
        let mut inside = 0;
        for (shift, &lanes) in (0..).step_by(16).zip(block.as_chunks().0) {
            inside |= u64::from(is_in_class(u8x16::new(lanes)).to_bitmask()) << shift;
        }
        let follows = inside << 1 | before;
        let mut starts = inside & !follows;
        let mut ends = follows & !inside;
        let next = |bits: &mut u64| {
            let at = first + bits.trailing_zeros() as usize;
            *bits &= bits.wrapping_sub(1);
            at
        };
        if before == 0 {
            open = next(&mut starts);
        }
        while ends != 0 {
            let word = &lower[open..next(&mut ends)];
            let start = bytes[open..].first_chunk().expect("the text is padded");
            visit(word, Key::starting(word.as_bytes(), *start))?;
            open = next(&mut starts);
        }
        before = inside >> 63;
    }
    Ok(())
}

/// Whether a term is a character n-gram. They start with `#`, which no word does.
pub fn is_characters(term: &str) -> bool {
    term.starts_with('#')
}

/// Estimates a text's word count. In unspaced scripts, two characters count as a word.
pub fn word_count(text: &str) -> usize {
    let unspaced = text.chars().filter(|&c| !c.is_ascii() && class_of(c) == Class::Unspaced);
    text.split_whitespace().count().max(unspaced.count() / 2)
}

impl Ngrams {
    /// Calls `visit` with each term of a text, as often as it occurs.
    pub fn each_term(
        self,
        text: &str,
        has_signs: bool,
        mut visit: impl FnMut(&str, Key) -> Result<()>,
    ) -> Result<()> {
        if self == Self::default() && text.is_ascii() {
            return each_ascii_token(text, has_signs, visit);
        }
        let mut text = folded(text);
        if has_signs {
            take_addresses(&mut text, &mut visit)?;
        }
        // The tokens, with a space around each.
        let mut joined = String::from(" ");
        let has_runs = self.words > 1 || self.characters.is_some();
        let mut unspaced = None::<Range<usize>>;
        let mut starts = Vec::new();
        for (span, class) in tokens(&text, has_signs) {
            let token = if class == Class::Sign {
                sign_token(&text[span.clone()])
            } else {
                text[span.clone()].into()
            };
            if has_runs {
                memory::push(&mut starts, joined.len())?;
                memory::extend_text(&mut joined, &token)?;
                memory::extend_text(&mut joined, " ")?;
            }
            if self.words > 0 {
                visit(&token, Key::of(&token))?;
                if has_signs && is_long_number(&token) {
                    visit(LONG_NUMBER, Key::of(LONG_NUMBER))?;
                }
                let before = unspaced.filter(|before| before.end == span.start);
                unspaced = (class == Class::Unspaced).then(|| span.clone());
                if let (Some(before), Class::Unspaced) = (before, class) {
                    visit_part(&text, before.start..span.end, &mut visit)?;
                }
            }
        }
        starts.push(joined.len());
        for length in 2..=self.words as usize {
            for run in starts.windows(length + 1) {
                visit_part(&joined, run[0]..run[length] - 1, &mut visit)?;
            }
        }
        match self.characters {
            Some(lengths) if joined.len() > 1 => each_character_run(&joined, lengths, visit),
            _ => Ok(()),
        }
    }
}

#[inline]
fn visit_part(
    text: &str,
    span: Range<usize>,
    visit: &mut impl FnMut(&str, Key) -> Result<()>,
) -> Result<()> {
    let term = &text[span.clone()];
    match text.as_bytes()[span.start..].first_chunk() {
        Some(&start) => visit(term, Key::starting(term.as_bytes(), start)),
        None => visit(term, Key::of(term)),
    }
}

fn each_character_run(
    joined: &str,
    (shortest, longest): (u32, u32),
    mut visit: impl FnMut(&str, Key) -> Result<()>,
) -> Result<()> {
    // Each run's mark overwrites the byte before it, so that no run is copied.
    let mut bytes = [b"#", joined.as_bytes()].concat();
    for (start, _) in joined.char_indices() {
        bytes[start] = b'#';
        // SAFETY: these are the mark and `joined[start..]`.
        let marked = unsafe { str::from_utf8_unchecked(&bytes[start..]) };
        let ends = marked.char_indices().map(|(at, c)| at + c.len_utf8());
        for end in ends.take(longest as usize + 1).skip(shortest as usize) {
            visit_part(marked, 0..end, &mut visit)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_terms(text: &str, ngrams: Ngrams, has_signs: bool) -> Vec<String> {
        let mut all = Vec::new();
        ngrams
            .each_term(text, has_signs, |term, _| memory::push(&mut all, term.to_owned()))
            .unwrap();
        all
    }

    fn terms(text: &str, words: u32, characters: Option<(u32, u32)>) -> String {
        all_terms(text, Ngrams { words, characters }, false).join("|")
    }

    fn sorted_with_signs(text: &str) -> Vec<String> {
        let mut all = all_terms(text, Ngrams::default(), true);
        all.sort();
        all
    }

    #[test]
    fn signs_addresses_and_long_numbers_are_terms() {
        let found = sorted_with_signs("C++, c# :(((( Jo.B@x.org 12345.");
        assert_eq!(
            found,
            ["(long number)", "++", "12345", ":((", "c", "c", "jo.b@", "org", "x", "♯"]
        );
    }

    #[test]
    fn words_of_any_script_are_found() {
        assert_eq!(terms("It's ＣＡＦE\u{301}_2, ΟΔΟΣ!", 1, None), "it|s|café|2|οδος");
        assert_eq!(terms("हिन्दी। ok👍👍", 1, None), "हिन्दी|ok|👍|👍");
        assert_eq!(terms("我爱你a。好", 1, None), "我|爱|我爱|你|爱你|a|好");
    }

    #[test]
    fn ascii_text_has_the_terms_and_keys_that_any_other_would() {
        let mut random = crate::random::Random::new(1);
        for round in 0..2000 {
            let gaps = 2 + round % 90;
            let mut byte = || match random.below(gaps) {
                0 => random.below(128) as u8,
                _ => b"azAZ09"[random.below(6)],
            };
            let text: String = (0..round % 260).map(|_| char::from(byte())).collect();
            assert_eq!(terms(&text, 1, None), terms(&format!("{text}«"), 1, None));
            assert_eq!(sorted_with_signs(&text), sorted_with_signs(&format!("{text}«")));
            let mut known = crate::data::Terms::default();
            let check = |term: &str, key| {
                assert_eq!(known.add_keyed(term, key).ok(), known.find(term));
                Ok(())
            };
            Ngrams::default().each_term(&text, true, check).unwrap();
        }
    }

    #[test]
    fn runs_of_words_and_characters_are_terms() {
        assert_eq!(terms("a, b  c", 3, None), "a|b|c|a b|b c|a b c");
        assert_eq!(terms("Hé!", 0, Some((2, 3))), "# h|# hé|#hé|#hé |#é ");
        assert_eq!(terms("?!", 2, Some((1, 2))), "");
    }
}
