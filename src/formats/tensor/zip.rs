//! The files in a ZIP archive, read and written a slice at a time within our limits.

use std::io::{self, Read, Write};

use flate2::bufread::DeflateDecoder;
use rawzip::time::UtcDateTime;
use rawzip::{
    CompressionMethod, DataDescriptorOutput, ZipArchive, ZipArchiveWriter, ZipFileHeaderRecord,
    ZipSliceArchive,
};

use super::{MAX_BYTES, output};
use crate::error::{Error, Result, quoted};
use crate::work::Work;
use crate::{ensure, error, memory};

const MAX_MEMBERS: usize = 4096;
/// Deflate's maximum compression ratio.
const MAX_RATIO: u64 = 1032;
const BYTES_PER_PAUSE: usize = 1 << 19;

pub type Archive<'a> = ZipSliceArchive<&'a [u8]>;

pub struct ZipEntry<'a> {
    archive: &'a Archive<'a>,
    record: ZipFileHeaderRecord<'a>,
}

fn damaged(cause: rawzip::Error) -> Error {
    error!(Parse, "the ZIP archive is cut short or its directory is damaged: {cause}")
}

pub fn open(bytes: &[u8]) -> Result<Archive<'_>> {
    ZipArchive::from_slice(bytes).map_err(damaged)
}

pub fn members<'a>(archive: &'a Archive<'a>) -> Result<Vec<ZipEntry<'a>>> {
    let mut entries = archive.entries();
    let mut members = Vec::new();
    while let Some(record) = entries.next_entry().map_err(damaged)? {
        ensure!(
            members.len() < MAX_MEMBERS,
            LimitExceeded,
            "the archive is over the limit of {MAX_MEMBERS} files"
        );
        members.push(ZipEntry { archive, record });
    }
    Ok(members)
}

impl ZipEntry<'_> {
    pub fn name(&self) -> &[u8] {
        self.record.file_path().as_bytes()
    }

    pub async fn content(&self, work: &Work) -> Result<Vec<u8>> {
        let name = quoted(self.name());
        let method = self.record.compression_method();
        let is_stored = method == CompressionMethod::STORE;
        ensure!(
            !self.record.flags().is_encrypted()
                && (is_stored || method == CompressionMethod::DEFLATE),
            Unsupported,
            "{name} is encrypted, or compressed by another method than deflate"
        );
        let size = self.record.uncompressed_size_hint();
        ensure!(size <= MAX_BYTES as u64, LimitExceeded, "{name} is over the limit of 2 GiB");
        let entry = self.archive.get_entry(self.record.wayfinder()).map_err(damaged)?;
        let packed = entry.data();
        ensure!(
            size <= MAX_RATIO * packed.len() as u64,
            Parse,
            "{name} is damaged: it does not inflate to its size"
        );
        let mut stored = packed;
        let mut inflater = DeflateDecoder::new(packed);
        let fault = |cause: io::Error| error!(Parse, "{name} is damaged: {cause}");
        let mut content = memory::zeroed(size as usize)?;
        let mut digest = crc32fast::Hasher::new();
        for slice in content.chunks_mut(BYTES_PER_PAUSE) {
            let read =
                if is_stored { stored.read_exact(slice) } else { inflater.read_exact(slice) };
            read.map_err(fault)?;
            digest.update(slice);
            work.pause().await?;
        }
        let more = if is_stored { stored.len() } else { inflater.read(&mut [0]).map_err(fault)? };
        ensure!(more == 0, Parse, "{name} runs on past its size");
        let is_intact = digest.finalize() == self.record.crc32();
        ensure!(is_intact, Parse, "{name} is damaged: its checksum does not match");
        Ok(content)
    }
}

/// An archive of stored files, all dated 1 January 1980 so that equal content gives equal bytes.
pub async fn write(files: &[(&str, Vec<u8>)], work: &Work) -> Result<Vec<u8>> {
    /// An upper bound on the bytes of one file's headers, or of the archive's end record.
    const OVERHEAD: u64 = 256;
    const START_OF_1980: i64 = 315_532_800;
    let failed = |cause: rawzip::Error| error!(InvalidData, "cannot write the archive: {cause}");
    let bytes: u64 = files.iter().map(|(_, content)| content.len() as u64 + OVERHEAD).sum();
    let mut archive = ZipArchiveWriter::new(output(bytes + OVERHEAD)?);
    for (name, content) in files {
        let file = archive.new_file(*name).last_modified(UtcDateTime::from_unix(START_OF_1980));
        let mut entry = file.start().map_err(failed)?.0;
        let mut digest = crc32fast::Hasher::new();
        for slice in content.chunks(BYTES_PER_PAUSE) {
            entry.write_all(slice).map_err(|cause| failed(cause.into()))?;
            digest.update(slice);
            work.pause().await?;
        }
        let descriptor = DataDescriptorOutput::new(digest.finalize(), content.len() as u64);
        entry.finish(descriptor).map_err(failed)?;
    }
    archive.finish().map_err(failed)
}
