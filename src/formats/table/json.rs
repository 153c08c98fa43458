//! One record of JSON; nested values become columns with dotted names.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer as _;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::pieces::first_line;
use crate::data::{Types, loose_name};
use crate::error::{Error, Result};
use crate::json::JsonText;
use crate::{ensure, error, memory};

pub const MAX_DEPTH: usize = 16;

/// The keys and values of an object or an array. Values stay raw, so a number keeps its spelling.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(Cow<'de, str>, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(
        self,
        mut map: A,
    ) -> std::result::Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((JsonText(key), value)) = map.next_entry()? {
            memory::push(&mut members, (key, value)).map_err(de::Error::custom)?;
        }
        Ok(members)
    }

    fn visit_seq<A: SeqAccess<'de>>(
        self,
        mut seq: A,
    ) -> std::result::Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(value) = seq.next_element()? {
            let key = members.len().to_string().into();
            memory::push(&mut members, (key, value)).map_err(de::Error::custom)?;
        }
        Ok(members)
    }
}

/// The error's line is counted from the start of the record.
fn malformed(cause: serde_json::Error) -> Error {
    let text = cause.to_string();
    let what = if cause.is_eof() { "the record is cut short" } else { &text };
    let what = what.split_once(" at line").map_or(what, |(what, _)| what);
    let line = if cause.is_eof() { 1 } else { cause.line() as u64 };
    error!(Parse, "this is not valid JSON: {what}").at_line(line)
}

/// Makes Python's output valid JSON: `NaN` becomes `null`, and `Infinity` becomes a string.
fn mended(line: &str) -> String {
    let mut mended = String::new();
    let mut rest = line;
    let mut in_string = false;
    while let Some(c) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|word| !in_string && rest.starts_with(word));
        let escaped = rest.chars().nth(1).filter(|_| c == '\\').map_or(0, char::len_utf8);
        let token;
        (token, rest) = rest.split_at(word.map_or(c.len_utf8() + escaped, str::len));
        match word {
            Some("NaN") => mended += "null",
            Some(word) => mended += &format!("\"{word}\""),
            None => mended += token,
        }
        in_string ^= c == '"';
    }
    mended
}

/// The JSON value at the start of `text`, and its length there; `None` if it continues past `text`.
pub fn first_value(text: &str, is_all: bool) -> Result<Option<(Cow<'_, str>, usize)>> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next().transpose() {
        Ok(value) => Ok(value.map(|_| (text[..values.byte_offset()].into(), values.byte_offset()))),
        Err(cause) if cause.is_eof() && !is_all => Ok(None),
        Err(cause) => {
            let line = first_line(text);
            let value = mended(line.trim_end().trim_end_matches(','));
            match serde_json::from_str::<IgnoredAny>(&value) {
                Ok(_) => Ok(Some((value.into(), line.len()))),
                Err(_) => Err(malformed(cause)),
            }
        }
    }
}

/// Calls `visit(label, whether it is a string)` for each item of a JSON array.
pub fn each_label(array: &str, visit: &mut dyn FnMut(&str, bool) -> Result<()>) -> Result<()> {
    each_cell(array, "", 0, "", &mut |place, label, types| {
        ensure!(
            !place.contains('.'),
            InvalidData,
            "a list of labels holds an object or another list"
        );
        visit(label, types.strings || types.booleans)
    })
}

/// Calls `visit(name, cell, its type)` for each plain value in the valid JSON `value`. An array
/// whose loose name is `label` stays whole.
pub fn each_cell(
    value: &str,
    name: &str,
    depth: usize,
    label: &str,
    visit: &mut dyn FnMut(&str, &str, Types) -> Result<()>,
) -> Result<()> {
    let none = Types::default();
    match value.as_bytes().first() {
        Some(b'[') if depth > 0 && loose_name(name) == label => {
            return visit(name, value, Types { lists: true, ..none });
        }
        Some(b'{' | b'[') => {}
        Some(b'"') => {
            let JsonText(text) = serde_json::from_str(value).map_err(malformed)?;
            return visit(name, text.trim(), Types { strings: true, ..none });
        }
        Some(b'n') => return visit(name, "", none),
        Some(b't' | b'f') => return visit(name, value, Types { booleans: true, ..none }),
        _ => return visit(name, value, Types { numbers: true, ..none }),
    }
    ensure!(depth < MAX_DEPTH, LimitExceeded, "the record nests over {MAX_DEPTH} levels deep");
    ensure!(
        name.len() <= 1000,
        LimitExceeded,
        "a key with values inside it is over 1000 bytes long"
    );
    let mut parser = Deserializer::from_str(value);
    let members = match value.starts_with('{') {
        true => parser.deserialize_map(Members),
        false => parser.deserialize_seq(Members),
    };
    for (key, member) in members.map_err(malformed)? {
        let path = if depth == 0 { key } else { format!("{name}.{key}").into() };
        // A missing item still counts towards its array's length.
        if depth > 0 && value.starts_with('[') && member.get() == "null" {
            visit(&path, "?", none)?;
        } else {
            each_cell(member.get(), &path, depth + 1, label, visit)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_values_get_dotted_names() {
        let record = "{ \"a,\\\":\" :\n[ -1e3 , [], {\"\":null} ,\"]\",true ],\t\"b\":{},\"c\":0}";
        let mut cells = Vec::new();
        each_cell(record, "", 0, "label", &mut |name, cell, _| {
            cells.push(format!("{name}={cell}"));
            Ok(())
        })
        .unwrap();
        assert_eq!(cells, ["a,\":.0=-1e3", "a,\":.2.=", "a,\":.3=]", "a,\":.4=true", "c=0"]);
    }
}
