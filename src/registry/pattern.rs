//! Patterns such as `trainer*<tagged>.accuracy`, and the names that they can address.

use crate::error::{Result, quoted};
use crate::{ensure, error, memory};

fn is_key(key: &str) -> bool {
    !key.is_empty() && !key.bytes().any(|byte| b".*<>".contains(&byte))
}

fn is_tag(tag: &str) -> bool {
    is_key(tag) && !tag.contains(',')
}

pub fn check_key(key: &str) -> Result<()> {
    ensure!(
        is_key(key),
        InvalidOption,
        "{} is not a key, which is not empty and has none of . * < >. A path or a pattern goes \
         to resolveGet or resolveSet",
        quoted(key)
    );
    Ok(())
}

pub fn check_tag(tag: &str) -> Result<()> {
    ensure!(
        is_tag(tag),
        InvalidOption,
        "{} is not a tag, which is not empty and has none of . * < > ,",
        quoted(tag)
    );
    Ok(())
}

/// One dot-separated level of a pattern.
pub struct Segment<'a> {
    /// The text around the stars. Only the first and the last can be empty.
    pieces: Vec<&'a str>,
    /// The total length of `pieces`.
    min_bytes: usize,
    pub tags: Vec<&'a str>,
}

pub fn parse(pattern: &str) -> Result<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    for text in pattern.split('.') {
        let malformed = || {
            error!(
                InvalidOption,
                "the pattern {} is malformed at {}: each level is a name, in which * matches \
                 anything, and then perhaps <tag,tag>",
                quoted(pattern),
                quoted(text)
            )
        };
        let mut segment = Segment { pieces: Vec::new(), min_bytes: 0, tags: Vec::new() };
        let mut name = text;
        if let Some((before, tags)) = text.split_once('<') {
            name = before;
            for tag in tags.strip_suffix('>').ok_or_else(malformed)?.split(',') {
                memory::push(&mut segment.tags, tag)?;
            }
        }
        if name.is_empty() || name.contains('>') || !segment.tags.iter().all(|tag| is_tag(tag)) {
            return Err(malformed());
        }
        for piece in name.split('*') {
            if segment.pieces[..].split_first().is_some_and(|(_, rest)| rest.last() == Some(&"")) {
                segment.pieces.pop();
            }
            memory::push(&mut segment.pieces, piece)?;
            segment.min_bytes += piece.len();
        }
        memory::push(&mut segments, segment)?;
    }
    Ok(segments)
}

impl Segment<'_> {
    /// The only key that can match, if there is no star.
    pub fn literal(&self) -> Option<&str> {
        (self.pieces.len() == 1).then(|| self.pieces[0])
    }

    /// Greedy: matching each piece at its first occurrence loses no match, so there is no backtracking.
    pub fn matches(&self, key: &str) -> bool {
        let [first, middle @ .., last] = &self.pieces[..] else {
            return self.literal() == Some(key);
        };
        let inner = key.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        let after = |rest: &'_ str, piece: &str| rest.find(piece).map(|at| at + piece.len());
        inner.filter(|_| key.len() >= self.min_bytes).is_some_and(|inner| {
            middle.iter().try_fold(0, |at, piece| Some(at + after(&inner[at..], piece)?)).is_some()
        })
    }
}
