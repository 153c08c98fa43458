//! Parquet, Arrow and workbooks, decoded for the engine by the libraries of those formats.
//!
//! This is a WebAssembly module of its own, with an instance for each file. So it is loaded only
//! when a file needs it, and a library that panics on a damaged file takes nothing else with it.

mod buffers;
mod columns;
mod error;
mod heap;
mod ipc;
#[path = "../../src/data/packed.rs"]
mod packed;
mod row_groups;
mod schema;
mod values;
#[path = "../../src/formats/table/wire.rs"]
mod wire;
mod workbook;
mod zones;

use bytes::Bytes;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use error::{Fault, Result};
use row_groups::RowGroups;

/// A column or a sheet, as the user names it.
#[derive(Deserialize)]
#[serde(untagged)]
enum Key {
    Position(usize),
    Name(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    /// The column whose lists are labels, and not several columns.
    label: Key,
    sheet: Option<Key>,
    batch_bytes: usize,
}

type Batches = Box<dyn Iterator<Item = Result<Vec<u8>>>>;

/// Each `open…` and `begin…` reads the bytes that were appended before it. `open…` returns JSON.
#[wasm_bindgen]
pub struct Decoder {
    settings: Settings,
    input: Vec<u8>,
    groups: Option<RowGroups>,
    batches: Batches,
}

#[wasm_bindgen]
impl Decoder {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str, max_memory: f64) -> Result<Decoder> {
        std::panic::set_hook(Box::new(|panic| {
            wasm_bindgen::throw_val(Fault::from(panic).into());
        }));
        heap::limit_to(max_memory as usize);
        let settings = serde_json::from_str(settings)?;
        Ok(Self {
            settings,
            input: Vec::new(),
            groups: None,
            batches: Box::new(std::iter::empty()),
        })
    }

    /// Frees what was being read, and makes room for the next input.
    pub fn reserve(&mut self, length: f64) -> Result<()> {
        self.batches = Box::new(std::iter::empty());
        self.input.try_reserve_exact(length as usize).map_err(|_| Fault::no_room(length))
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.input.extend_from_slice(bytes);
    }

    /// Opens a Parquet file by its footer, to decode part `lane` of `lanes` of the columns.
    #[wasm_bindgen(js_name = openParquet)]
    pub fn open_parquet(&mut self, lane: usize, lanes: usize) -> Result<String> {
        let groups = RowGroups::new(&self.take_input(), lane, lanes, &self.settings)?;
        Ok(serde_json::to_string(&self.groups.insert(groups).outline()?)?)
    }

    /// Starts on a row group, whose bytes are those of its range in the outline.
    #[wasm_bindgen(js_name = beginGroup)]
    pub fn begin_group(&mut self, group: usize) -> Result<()> {
        let bytes = self.take_input();
        self.batches = self.groups.as_ref().ok_or("it is not open")?.read(group, bytes)?;
        Ok(())
    }

    #[wasm_bindgen(js_name = openArrow)]
    pub fn open_arrow(&mut self) -> Result<String> {
        let (layout, batches) = ipc::open(self.take_input(), &self.settings)?;
        self.batches = batches;
        Ok(serde_json::to_string(&layout.names())?)
    }

    /// Starts on a record batch of a JavaScript library, whose buffers `shape` describes.
    #[wasm_bindgen(js_name = beginBuffers)]
    pub fn begin_buffers(&mut self, shape: &str) -> Result<()> {
        self.batches = buffers::open(shape, self.take_input(), &self.settings)?;
        Ok(())
    }

    #[wasm_bindgen(js_name = beginWorkbook)]
    pub fn begin_workbook(&mut self) -> Result<()> {
        self.batches = workbook::open(self.take_input(), &self.settings)?;
        Ok(())
    }

    /// A workbook's next lines of CSV, or else the number of rows as a u32 and then their columns.
    pub fn batch(&mut self) -> Result<Option<Vec<u8>>> {
        self.batches.next().transpose()
    }

    fn take_input(&mut self) -> Bytes {
        std::mem::take(&mut self.input).into()
    }
}
