//! Whole lines of libsvm text into rows.

use wide::u8x16;

use crate::data::{LabelTexts, MAX_FEATURES};
use crate::error::{Code, Error, Result, quoted};
use crate::tensor::MatrixBuilder;
use crate::{ensure, error};

/// The indices that a file may use.
#[derive(Clone, Copy)]
pub struct IndexRange {
    pub first: i64,
    pub last: i64,
}

impl IndexRange {
    pub fn refuse(self, index: &[u8]) -> Error {
        let index = quoted(index);
        let last = self.last;
        let index = index.trim_matches('"');
        if index.bytes().all(|digit| digit == b'0') && self.first == 1 {
            error!(Parse, "index 0 in a file read as one-based: pass zeroBased: true")
        } else if last >= MAX_FEATURES as i64 - 1 {
            error!(LimitExceeded, "index {index} is over the limit of {MAX_FEATURES} features")
        } else {
            error!(Parse, "index {index} is past {last}, the last that the features option allows")
        }
    }
}

/// The rows of one piece of a file.
#[derive(Default)]
pub struct ParsedRows {
    pub x: MatrixBuilder,
    pub labels: LabelTexts,
    /// Complete lines read, including blank ones.
    pub count: u64,
    pub seen_zero: bool,
    /// The first line that uses the last index of the range.
    pub at_bound: Option<u64>,
    pub seen_number: bool,
    /// The first line whose label is not a number, and that label.
    pub first_word: Option<(u64, String)>,
    /// The first line with several labels, and the first with none, each with its first word.
    pub first_set: Option<(u64, String)>,
    pub first_bare: Option<(u64, String)>,
}

const POWERS_OF_TEN: [u64; 9] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// The longest entry that `common_entry` looks at.
const WINDOW: usize = 48;

/// A mask with a bit set for each non-digit in the first 32 bytes, and for all later bytes. An
/// entry's end then takes a few bit operations, so the CPU can start on the next while converting
/// this one.
#[inline]
fn non_digits(window: &[u8; WINDOW]) -> u64 {
    let half = |at: usize| {
        let bytes = u8x16::new(window.as_chunks().0[at]) - const { u8x16::new([b'0'; 16]) };
        u64::from(bytes.min(const { u8x16::new([9; 16]) }).simd_eq(bytes).to_bitmask())
    };
    !(half(0) | half(1) << 16)
}

/// The value and length of the digits, up to eight, at `at`. All eight are converted at once, so
/// that no branch depends on how long a number is.
#[inline]
fn digits(window: &[u8; WINDOW], non_digits: u64, at: usize) -> (u64, usize) {
    let word = window[at.min(WINDOW - 8)..].first_chunk().map_or(0, |w| u64::from_le_bytes(*w));
    let word = word ^ 0x3030_3030_3030_3030;
    let length = ((non_digits >> at) as u32 | 1 << 8).trailing_zeros() as usize;
    let word = word.unbounded_shl(64 - 8 * length as u32);
    let pairs = (word.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32, length)
}

/// The index, value and length of an entry in the usual form, `123:-4.567`. Digits past the
/// sixteenth decimal are dropped if they cannot affect a float32.
#[inline]
fn common_entry(window: &[u8; WINDOW]) -> Option<(i64, f32, usize)> {
    let ends = non_digits(window);
    let (index, mut at) = digits(window, ends, 0);
    if at == 0 || window[at] != b':' {
        return None;
    }
    let negative = window[at + 1] == b'-';
    at += 1 + usize::from(negative);
    let (whole, length) = digits(window, ends, at);
    if length == 0 {
        return None;
    }
    at += length;
    let mut value = whole as i64 as f64;
    if window[at] == b'.' {
        let (decimals, length) = digits(window, ends, at + 1);
        at += 1 + length;
        let scale = POWERS_OF_TEN[length];
        value = (whole * scale + decimals) as i64 as f64 / scale as i64 as f64;
        if length == 8 {
            let (more, length) = digits(window, ends, at);
            at += length;
            value += more as f64 / (1e8 * POWERS_OF_TEN[length] as f64);
            if length == 8 && value >= 1e-3 {
                at += digits(window, ends, at).1;
            }
        }
    }
    let ended = matches!(window.get(at), Some(b' ' | b'\n' | b'\t' | b'\r'));
    ended.then_some((index as i64, if negative { -value } else { value } as f32, at))
}

/// The slow path, for any other entry; `None` for a query id.
#[cold]
fn unusual_entry(token: &[u8], range: IndexRange) -> Result<Option<(i64, f32)>> {
    // A common entry lands here at the end of a piece, and must round as on the fast path.
    let mut padded = [b' '; WINDOW];
    padded.iter_mut().zip(token).for_each(|(to, from)| *to = *from);
    if let Some((index, value, _)) = common_entry(&padded) {
        return Ok(Some((index, value)));
    }
    let (index, value) = std::str::from_utf8(token)
        .ok()
        .and_then(|t| t.split_once(':'))
        .ok_or_else(|| error!(Parse, "expected index:value and found {}", quoted(token)))?;
    let whole = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if index == "qid" && whole(value.strip_prefix(['+', '-']).unwrap_or(value)) {
        return Ok(None);
    }
    let index = index.strip_prefix('+').unwrap_or(index);
    ensure!(
        whole(index),
        Parse,
        "the index of {} is not a whole number of 0 or more",
        quoted(token)
    );
    let number = value.parse::<f64>().map_err(|_| {
        let mend = if value.contains(',') {
            ": use a decimal point, and spaces between entries"
        } else {
            ""
        };
        error!(Parse, "the value of {} is not a number{mend}", quoted(token))
    })? as f32;
    ensure!(
        number.is_finite(),
        InvalidData,
        "the value of {} is not a finite float32",
        quoted(token)
    );
    Ok(Some((index.parse().map_err(|_| range.refuse(index.as_bytes()))?, number)))
}

fn token_at(text: &[u8]) -> &[u8] {
    let length = text.iter().position(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b'#'));
    &text[..length.unwrap_or(text.len())]
}

fn label_of(token: &[u8]) -> Result<&str> {
    let label = std::str::from_utf8(token).ok().filter(|label| !label.contains(char::is_control));
    let label =
        label.ok_or_else(|| error!(Parse, "the label {} is not UTF-8 text", quoted(token)))?;
    // A comma-separated set of labels must be all numbers.
    let is_set = || label.split(',').all(|part| part.parse().is_ok_and(f64::is_finite));
    ensure!(
        !label.contains([',', ';']) || is_set(),
        Unsupported,
        "{} is not a label, nor numbers with commas between them: a CSV file needs readTable",
        quoted(token)
    );
    Ok(label)
}

impl ParsedRows {
    /// Reads `text`, which ends where a line does. After an error, `count` lines were good.
    pub fn read(&mut self, mut text: &[u8], range: IndexRange) -> Result<()> {
        self.count = 0;
        // The shortest entry is "1:1 ".
        self.x.reserve(0, text.len() / 4 + 1)?;
        while !text.is_empty() {
            text = self.read_row(text, range)?;
            let end = memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len());
            text = text[end..].strip_prefix(b"\r\n").or(text.get(end + 1..)).unwrap_or_default();
            self.count += 1;
        }
        Ok(())
    }

    /// Reads up to a comment or the line's end, and returns the rest.
    fn read_row<'a>(&mut self, mut text: &'a [u8], range: IndexRange) -> Result<&'a [u8]> {
        let skip_blanks = |text: &mut &[u8]| {
            while let [b' ' | b'\t', rest @ ..] = text {
                *text = rest;
            }
        };
        skip_blanks(&mut text);
        let label = token_at(text);
        if label.is_empty() {
            return Ok(text);
        }
        if label.contains(&b':') {
            self.first_bare.get_or_insert_with(|| (self.count, quoted(label)));
            self.labels.push("")?;
        } else {
            self.push_label(label_of(label)?)?;
            text = &text[label.len()..];
        }
        loop {
            skip_blanks(&mut text);
            let (entry, length) = match text.first_chunk().and_then(common_entry) {
                Some((index, value, length)) => (Some((index, value)), length),
                None => match token_at(text) {
                    [] => break,
                    token => (unusual_entry(token, range)?, token.len()),
                },
            };
            text = &text[length..];
            let Some((index, value)) = entry else { continue };
            if index <= 0 || index >= range.last {
                self.check_edge(index, range)?;
            }
            self.x.push(index as u32, value);
        }
        self.x.end_row().map_err(|error| match error.code {
            Code::InvalidData => error!(Parse, "{error}"),
            _ => error,
        })?;
        Ok(text)
    }

    fn push_label(&mut self, label: &str) -> Result<()> {
        if let Ok(number) = label.parse::<f64>() {
            ensure!(number.is_finite(), InvalidData, "the label {} is not finite", quoted(label));
            self.seen_number = true;
        } else if label.contains(',') {
            self.first_set.get_or_insert_with(|| (self.count, quoted(label)));
        } else {
            self.first_word.get_or_insert_with(|| (self.count, quoted(label)));
        }
        self.labels.push(label)
    }

    #[cold]
    fn check_edge(&mut self, index: i64, range: IndexRange) -> Result<()> {
        if index < range.first || index > range.last {
            return Err(range.refuse(index.to_string().as_bytes()));
        }
        self.seen_zero |= index == 0;
        if index == range.last {
            self.at_bound.get_or_insert(self.count);
        }
        Ok(())
    }
}
