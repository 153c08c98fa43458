//! The table reader for JavaScript.

use js_sys::{Array, Reflect};
use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::reader::{Format, RowReader};
use crate::data::{Kind, Ngrams, TextOptions};
use crate::error::Result;
use crate::formats::decode::Encoding;
use crate::formats::table::{self, ColumnKey, Input, TableOptions, TableReader};
use crate::work::{Work, finish};

/// Options whose types TypeScript has checked. Reading them with serde would cost 5 kB.
fn options_from(settings: &JsValue, input: Input) -> Result<TableOptions> {
    let get = |name: &str| Reflect::get(settings, &name.into()).unwrap_or_default();
    let list = |name| get(name).dyn_into::<Array>().unwrap_or_default();
    let count = |value: JsValue| value.as_f64().map(|number| number as u32);
    let characters = list("charNgrams");
    let mut options = TableOptions {
        input,
        header: get("header").as_bool(),
        quotes: get("quotes").as_bool(),
        encoding: get("encoding").as_string().as_deref().map(Encoding::named).transpose()?,
        skip_lines: count(get("skipLines")).unwrap_or(0).into(),
        text: TextOptions {
            ngrams: Ngrams {
                words: count(get("wordNgrams")).unwrap_or(1),
                characters: count(characters.get(0)).zip(count(characters.get(1))),
            },
            hash_bits: count(get("hashBits")),
            without_idf: get("idf").as_bool() == Some(false),
            min_rows: count(get("minRows")),
        },
        ..TableOptions::default()
    };
    for kind in [Kind::Label, Kind::Numeric, Kind::Categorical, Kind::Text, Kind::Ignored] {
        for key in list(kind.option()) {
            let position = ColumnKey::Position(key.as_f64().unwrap_or(0.0) as usize);
            options.kinds.push((key.as_string().map_or(position, ColumnKey::Name), kind));
        }
    }
    let label = list("likelyLabel");
    options.likely_label = label.get(0).as_string().zip(count(label.get(1)).map(|at| at as usize));
    options.likely_name = get("likelyName").as_string();
    get("delimiter").as_string().map(|delimiter| options.set_delimiter(&delimiter)).transpose()?;
    get("decimal").as_string().map(|mark| options.set_decimal(&mark)).transpose()?;
    Ok(options)
}

/// `input` is `file`, `stream` or `items`.
#[wasm_bindgen(js_name = tableReader)]
pub fn table_reader(settings: JsValue, input: &str) -> Result<RowReader> {
    let input = match input {
        "stream" => Input::Stream,
        "items" => Input::Items,
        _ => Input::File,
    };
    let reader = TableReader::new(options_from(&settings, input)?)?;
    Ok(Format::Table(reader.into()).into())
}

/// A text or a record, as JSON, read on the calling thread.
#[wasm_bindgen(js_name = readItem)]
pub fn read_item(json: Bytes) -> Result<Data> {
    let options = TableOptions { input: Input::Items, ..TableOptions::default() };
    finish(table::read_table(&json.into_vec(), options, &Work::default())).map(Data::from)
}
