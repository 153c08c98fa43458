//! As much of ZIP as .npz needs. Sizes come from the central directory, because NumPy leaves those
//! of the local headers to ZIP64 fields.

use std::borrow::Cow;

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use super::{MOST_BYTES, output, unsigned};
use crate::error::{Error, Result, quoted};
use crate::work::Work;
use crate::{ensure, error, memory};

const LOCAL: &[u8] = b"PK\x03\x04";
const CENTRAL: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";
const END64: &[u8] = b"PK\x06\x06";
const END64_LOCATOR: &[u8] = b"PK\x06\x07";
const END_BYTES: usize = 22;
const MOST_MEMBERS: u64 = 4096;
/// Deflate cannot shrink anything by more.
const MOST_RATIO: u64 = 1032;
const INPUT_A_PAUSE: usize = 1 << 16;

pub struct Member<'a> {
    pub name: &'a [u8],
    /// The general-purpose flags, whose lowest bit means encrypted.
    flags: u64,
    method: u64,
    crc: u32,
    size: u64,
    packed: &'a [u8],
}

fn damaged() -> Error {
    error!(Parse, "the ZIP archive is cut short or its directory is damaged")
}

#[inline(never)]
fn field(record: &[u8], at: usize, size: usize) -> Result<u64> {
    unsigned(record, at, size).ok_or_else(damaged)
}

#[inline(never)]
fn from(bytes: &[u8], at: u64) -> Result<&[u8]> {
    usize::try_from(at).ok().and_then(|at| bytes.get(at..)).ok_or_else(damaged)
}

#[inline(never)]
fn part(bytes: &[u8], at: u64, length: u64) -> Result<&[u8]> {
    let rest = from(bytes, at)?;
    Ok(&rest[..rest.len() - from(rest, length)?.len()])
}

#[inline(never)]
fn record<'a>(bytes: &'a [u8], at: u64, signature: &[u8]) -> Result<&'a [u8]> {
    from(bytes, at).ok().filter(|rest| rest.starts_with(signature)).ok_or_else(damaged)
}

pub fn members(archive: &[u8]) -> Result<Vec<Member<'_>>> {
    // The end record is followed only by a comment, of 65,535 bytes at most.
    let mut places = (0..archive.len().saturating_sub(END_BYTES - 1)).rev().take(1 << 16);
    let end = places.find(|&at| archive[at..].starts_with(END)).ok_or_else(damaged)?;
    let (count, mut at) = match record(archive, (end as u64).wrapping_sub(20), END64_LOCATOR) {
        Ok(locator) => {
            let end = record(archive, field(locator, 8, 8)?, END64)?;
            (field(end, 32, 8)?, field(end, 48, 8)?)
        }
        Err(_) => (field(archive, end + 10, 2)?, field(archive, end + 16, 4)?),
    };
    ensure!(
        count <= MOST_MEMBERS,
        LimitExceeded,
        "{count} files are over the limit of {MOST_MEMBERS}"
    );
    let mut members = Vec::new();
    for _ in 0..count {
        let entry = record(archive, at, CENTRAL)?;
        let (name_length, extra_length) = (field(entry, 28, 2)?, field(entry, 30, 2)?);
        let mut sizes = [field(entry, 24, 4)?, field(entry, 20, 4)?, field(entry, 42, 4)?];
        widen(&mut sizes, part(entry, 46 + name_length, extra_length)?)?;
        let [size, packed_size, offset] = sizes;
        let local = record(archive, offset, LOCAL)?;
        members.push(Member {
            name: part(entry, 46, name_length)?,
            flags: field(entry, 8, 2)?,
            method: field(entry, 10, 2)?,
            crc: field(entry, 16, 4)? as u32,
            size,
            packed: part(local, 30 + field(local, 26, 2)? + field(local, 28, 2)?, packed_size)?,
        });
        at += 46 + name_length + extra_length + field(entry, 32, 2)?;
    }
    Ok(members)
}

/// Replaces each size that is all ones with the next of the ZIP64 extra field.
fn widen(sizes: &mut [u64], mut extra: &[u8]) -> Result<()> {
    let wide = sizes.iter_mut().filter(|size| **size == u64::from(u32::MAX));
    for (position, size) in wide.enumerate() {
        while field(extra, 0, 2)? != 1 {
            extra = from(extra, 4 + field(extra, 2, 2)?)?;
        }
        *size = field(extra, 4 + 8 * position, 8)?;
    }
    Ok(())
}

impl<'a> Member<'a> {
    pub async fn content(&self, work: &Work) -> Result<Cow<'a, [u8]>> {
        let name = quoted(self.name);
        ensure!(
            self.flags & 1 == 0 && matches!(self.method, 0 | 8),
            Unsupported,
            "{name} is encrypted, or compressed by another method than deflate"
        );
        ensure!(self.size <= MOST_BYTES as u64, LimitExceeded, "{name} is over the limit of 2 GiB");
        let content = match self.method {
            0 => Some(Cow::Borrowed(self.packed)),
            _ => self.inflate(work).await?.map(Cow::Owned),
        };
        let content = content
            .ok_or_else(|| error!(Parse, "{name} is damaged: it does not inflate to its size"))?;
        ensure!(
            checksum(&content, work).await? == self.crc,
            Parse,
            "{name} is damaged: its checksum is wrong"
        );
        Ok(content)
    }

    async fn inflate(&self, work: &Work) -> Result<Option<Vec<u8>>> {
        if self.size > MOST_RATIO * self.packed.len() as u64 {
            return Ok(None);
        }
        let mut content = memory::zeroed(self.size as usize)?;
        let (mut state, mut written) = (Box::<DecompressorOxide>::default(), 0);
        let flags = TINFL_FLAG_HAS_MORE_INPUT | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
        for input in self.packed.chunks(INPUT_A_PAUSE) {
            let (status, _, more) = decompress(&mut state, input, &mut content, written, flags);
            written += more;
            match status {
                TINFLStatus::NeedsMoreInput => work.pause().await?,
                TINFLStatus::Done if written == content.len() => return Ok(Some(content)),
                _ => break,
            }
        }
        Ok(None)
    }
}

async fn checksum(bytes: &[u8], work: &Work) -> Result<u32> {
    let crc = crate::checksum::crc32();
    let mut hasher = crc.digest();
    for chunk in bytes.chunks(1 << 22) {
        hasher.update(chunk);
        work.pause().await?;
    }
    Ok(hasher.finalize())
}

/// Appends little-endian fields, each a value and its size in bytes.
#[inline(never)]
fn put(bytes: &mut Vec<u8>, signature: &[u8], fields: &[(usize, usize)]) {
    bytes.extend_from_slice(signature);
    for &(value, size) in fields {
        bytes.extend_from_slice(&(value as u64).to_le_bytes()[..size]);
    }
}

/// An archive of stored files, all dated 1 January 1980 so that equal content gives equal bytes.
pub async fn write(files: &[(&str, Vec<u8>)], work: &Work) -> Result<Vec<u8>> {
    const VERSION: (usize, usize) = (20, 2);
    let sizes =
        files.iter().map(|(name, content)| (30 + 46 + 2 * name.len() + content.len()) as u64);
    let mut archive = output(sizes.sum::<u64>() + END_BYTES as u64)?;
    let mut directory = Vec::new();
    for (name, content) in files {
        let (crc, size) = (checksum(content, work).await? as usize, (content.len(), 4));
        let (flags_method_time, date, no_extra) = ((0, 6), (0x21, 2), (0, 2));
        let common =
            [VERSION, flags_method_time, date, (crc, 4), size, size, (name.len(), 2), no_extra];
        put(&mut directory, CENTRAL, &[VERSION]);
        put(&mut directory, b"", &common);
        // No comment, disk 0 and no attributes, then where the local header is.
        put(&mut directory, b"", &[(0, 6), (0, 4), (archive.len(), 4)]);
        directory.extend_from_slice(name.as_bytes());
        put(&mut archive, LOCAL, &common);
        archive.extend_from_slice(name.as_bytes());
        archive.extend_from_slice(content);
    }
    let (start, count) = (archive.len(), (files.len(), 2));
    archive.extend_from_slice(&directory);
    put(&mut archive, END, &[(0, 4), count, count, (directory.len(), 4), (start, 4), (0, 2)]);
    Ok(archive)
}
