//! One record of JSON; nested values become columns with dotted names.
//!
//! serde_json checks it and finds where each value ends. Its visitors are not used, because they
//! bring number parsing and printing tables that cells, which stay text, have no need of.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use crate::error::{Error, Result};
use crate::{ensure, error};

pub const MOST_DEPTH: usize = 16;

/// Which kinds of value a column has held.
#[derive(Clone, Copy, Default)]
pub struct Types {
    pub strings: bool,
    pub booleans: bool,
    pub numbers: bool,
}

/// The text of a valid JSON string. Half a surrogate pair, which JavaScript allows, becomes U+FFFD.
fn unquoted(string: &str) -> Cow<'_, str> {
    let mut rest = &string[1..string.len() - 1];
    let (mut text, mut units) = (String::new(), Vec::new());
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        while let [b'\\', letter, ..] = *rest.as_bytes() {
            let (unit, length) = match letter {
                b'u' => (u16::from_str_radix(&rest[2..6], 16).unwrap_or(0xfffd), 6),
                b'b' => (0x08, 2),
                b't' => (0x09, 2),
                b'n' => (0x0a, 2),
                b'f' => (0x0c, 2),
                b'r' => (0x0d, 2),
                _ => (letter.into(), 2),
            };
            units.push(unit);
            rest = &rest[length..];
        }
        char::decode_utf16(units.drain(..)).for_each(|c| text.push(c.unwrap_or('\u{fffd}')));
    }
    if text.is_empty() { rest.into() } else { (text + rest).into() }
}

/// The error's line is counted from the start of the record.
fn malformed(cause: serde_json::Error) -> Error {
    let text = cause.to_string();
    let what = if cause.is_eof() { "the record is cut short" } else { &text };
    let what = what.split_once(" at line").map_or(what, |(what, _)| what);
    let line = if cause.is_eof() { 1 } else { cause.line() as u64 };
    error!(Parse, "this is not valid JSON: {what}").at_line(line)
}

/// The value at the start of `text`; `None` if it goes on past it.
pub fn first_value(text: &str, is_all: bool) -> Result<Option<&str>> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next().transpose() {
        Ok(value) => Ok(value.map(|_| &text[..values.byte_offset()])),
        Err(cause) if cause.is_eof() && !is_all => Ok(None),
        Err(cause) => Err(malformed(cause)),
    }
}

/// Splits the next key or value off the inside of a valid object or array.
fn next_part<'a>(rest: &mut &'a str) -> Result<Option<&'a str>> {
    let start = rest.bytes().position(|byte| !matches!(byte, b',' | b':' | ..=b' '));
    let Some(start) = start else { return Ok(None) };
    let part = first_value(&rest[start..], true)?;
    *rest = &rest[start + part.map_or(0, str::len)..];
    Ok(part)
}

/// Calls `visit(name, cell, its type)` for each plain value in the valid JSON `value`.
pub fn each_cell(
    value: &str,
    name: &str,
    depth: usize,
    visit: &mut dyn FnMut(&str, &str, Types) -> Result<()>,
) -> Result<()> {
    let none = Types::default();
    let is_object = match value.as_bytes().first() {
        Some(b'{') => true,
        Some(b'[') => false,
        Some(b'"') => return visit(name, unquoted(value).trim(), Types { strings: true, ..none }),
        Some(b'n') => return visit(name, "", none),
        Some(b't' | b'f') => return visit(name, value, Types { booleans: true, ..none }),
        _ => return visit(name, value, Types { numbers: true, ..none }),
    };
    ensure!(depth < MOST_DEPTH, LimitExceeded, "the record nests over {MOST_DEPTH} levels deep");
    ensure!(
        name.len() <= 1000,
        LimitExceeded,
        "a key with values inside it is over 1000 bytes long"
    );
    let (mut rest, mut position) = (&value[1..value.len() - 1], 0usize);
    while let Some(first) = next_part(&mut rest)? {
        let (key, member) = match is_object {
            true => (unquoted(first), next_part(&mut rest)?.unwrap_or("null")),
            false => (position.to_string().into(), first),
        };
        let path = if depth == 0 { key } else { format!("{name}.{key}").into() };
        each_cell(member, &path, depth + 1, visit)?;
        position += 1;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_read_as_serde_json_reads_them() {
        let strings =
            [r#""""#, r#""é""#, r#""\"\\\/\b\f\n\r\t""#, r#""a\u00E9\ud83d\ude00中\\u0041\u0000""#];
        for string in strings {
            assert_eq!(unquoted(string), serde_json::from_str::<String>(string).unwrap());
        }
        assert_eq!(unquoted(r#""\ud83d \ude00\ud83d\n""#), "\u{fffd} \u{fffd}\u{fffd}\n");
    }

    #[test]
    fn nested_values_get_dotted_names() {
        let record = "{ \"a,\\\":\" :\n[ -1e3 , [], {\"\":null} ,\"]\",true ],\t\"b\":{},\"c\":0}";
        let mut cells = Vec::new();
        each_cell(record, "", 0, &mut |name, cell, _| {
            cells.push(format!("{name}={cell}"));
            Ok(())
        })
        .unwrap();
        assert_eq!(cells, ["a,\":.0=-1e3", "a,\":.2.=", "a,\":.3=]", "a,\":.4=true", "c=0"]);
    }
}
