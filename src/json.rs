//! serde_json with this crate's errors, and with output that can run out of memory without a trap.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{error, memory};

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|cause| error!(Parse, "{}", error::inert(&cause.to_string())))
}

struct Sink<'a>(&'a mut Vec<u8>);

impl std::io::Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        memory::extend(self.0, bytes).map(|()| bytes.len()).map_err(std::io::Error::other)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn append(bytes: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(Sink(bytes), value).map_err(|cause| error!(OutOfMemory, "{cause}"))
}

pub fn to_string(value: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::new();
    append(&mut bytes, value)?;
    Ok(String::from_utf8(bytes).expect("serde_json writes UTF-8"))
}

/// A JSON string. It is read as bytes, since JavaScript allows half a surrogate pair.
pub struct JsonText<'a>(pub Cow<'a, str>);

impl<'de> Deserialize<'de> for JsonText<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = JsonText<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> std::result::Result<JsonText<'de>, E> {
        Ok(JsonText(String::from_utf8_lossy(bytes)))
    }

    /// Each half of a pair, which starts with 0xed, becomes one U+FFFD.
    fn visit_bytes<E>(self, bytes: &[u8]) -> std::result::Result<JsonText<'de>, E> {
        let parts = bytes.utf8_chunks().flat_map(|chunk| {
            [chunk.valid(), if chunk.invalid() == [0xed] { "\u{fffd}" } else { "" }]
        });
        Ok(JsonText(parts.collect::<String>().into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Label;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Plain,
        List(Vec<f32>),
        Named { width: Option<usize> },
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Record {
        name: String,
        seed: u64,
        pair: (Label, f64),
        labels: Option<Vec<Label>>,
        shapes: Vec<Shape>,
    }

    fn record() -> Record {
        Record {
            name: "a \"b\", c: ]}\\\n中😀".into(),
            seed: u64::MAX,
            pair: (Label::Boolean(false), -f64::MIN_POSITIVE),
            labels: Some(vec![Label::Number(3.0), Label::Text("null".into())]),
            shapes: vec![
                Shape::Plain,
                Shape::List(vec![7.038531e-26, f32::MAX, 1e-45]),
                Shape::List(Vec::new()),
                Shape::Named { width: None },
            ],
        }
    }

    #[test]
    fn what_serde_json_writes_is_read_back_exactly() {
        let pretty = serde_json::to_string_pretty(&record()).unwrap();
        let longer = pretty.replacen('{', r#"{"a": [{"seed": "}"}], "b": -1e3, "c": null,"#, 1);
        for json in [to_string(&record()).unwrap(), pretty, longer] {
            assert_eq!(parse(json.as_bytes()), Ok(record()));
        }
    }

    #[test]
    fn json_of_another_shape_is_refused() {
        let json = to_string(&record()).unwrap();
        for (from, to, cause) in [
            ("18446744073709551615", "-1", "expected u64"),
            ("18446744073709551615", "\"中 1\"", "expected u64"),
            ("\"seed\"", "\"other\"", "missing field `seed`"),
            ("[false,", "[false,1,", "trailing characters"),
            ("[false,", "[[false],", "a string, a number or a boolean"),
            ("1e-45", "1e39", "out of range"),
            ("\"Plain\"", "\"Round\"", "unknown variant"),
            ("\"Plain\"", "{\"Plain\":1}", "expected unit"),
            ("{\"List\":[]}", "\"List\",[]", "invalid type"),
            ("{\"width\":null}", "7", "invalid type"),
            (",\"seed\"", " \"seed\"", "line 1"),
        ] {
            let fault = parse::<Record>(json.replace(from, to).as_bytes()).unwrap_err();
            assert!(fault.message.contains(cause), "{to}: {fault}");
        }
    }

    #[test]
    fn half_a_surrogate_pair_is_one_replacement_character() {
        let JsonText(text) =
            serde_json::from_str(r#""\ud83d \ude00\ud83d\n\ud83d\ude00""#).unwrap();
        assert_eq!(text, "\u{fffd} \u{fffd}\u{fffd}\n😀");
    }
}
