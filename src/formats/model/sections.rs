//! Tagged sections. A reader skips one that it does not know, unless its tag begins with a capital.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result, quoted};
use crate::{ensure, error, json, memory};

type Tag = [u8; 4];

pub fn damaged() -> Error {
    error!(InvalidModel, "the model's contents do not follow its format")
}

/// Writes a section whose contents `fill` appends, and returns their length.
pub fn write_section(
    bytes: &mut Vec<u8>,
    tag: &Tag,
    fill: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<usize> {
    memory::extend(bytes, [*tag, [0; 4]].as_flattened())?;
    let start = bytes.len();
    fill(bytes)?;
    let length = bytes.len() - start;
    bytes[start - 4..start].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(length)
}

pub fn write_json(bytes: &mut Vec<u8>, tag: &Tag, value: &impl Serialize) -> Result<usize> {
    write_section(bytes, tag, |bytes| json::append(bytes, value))
}

pub fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    // The parser cannot report running out of memory, so see first that there is room.
    memory::check_room(text.len().saturating_mul(4))?;
    json::parse(text).map_err(|cause| match cause.message.starts_with("unknown") {
        true => error!(
            InvalidModel,
            "the model has a setting that this release does not know: upgrade symsgd"
        ),
        false => damaged(),
    })
}

pub struct Sections<'a>(Vec<(&'a Tag, &'a [u8])>);

impl<'a> Sections<'a> {
    /// `known` lists the required (capitalised) tags that the caller understands.
    pub fn split(mut bytes: &'a [u8], known: &[&Tag]) -> Result<Self> {
        let mut sections = Vec::new();
        while !bytes.is_empty() {
            let (tag, rest) = bytes.split_first_chunk::<4>().ok_or_else(damaged)?;
            let (length, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
            let (contents, rest) =
                rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(damaged)?;
            ensure!(
                !tag[0].is_ascii_uppercase() || known.contains(&tag),
                InvalidModel,
                "the model needs a section {} that this release does not know: upgrade symsgd",
                quoted(tag)
            );
            memory::push(&mut sections, (tag, contents))?;
            bytes = rest;
        }
        Ok(Self(sections))
    }

    pub fn all(&self, tag: &'a Tag) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter(move |section| section.0 == tag).map(|section| section.1)
    }

    pub fn find(&self, tag: &'a Tag) -> Option<&'a [u8]> {
        self.all(tag).next()
    }

    pub fn needed(&self, tag: &'a Tag) -> Result<&'a [u8]> {
        self.find(tag).ok_or_else(damaged)
    }
}
