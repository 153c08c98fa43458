//! Gzip that arrives in chunks, of any number of members.

use std::io::Write;

use flate2::write::GzDecoder;

use crate::error::{Error, Result};
use crate::{error, memory};

/// About how many bytes are returned at a time: a few milliseconds of work.
const PIECE_BYTES: usize = 1 << 19;

#[derive(Default)]
pub struct Gunzip {
    /// `None` between members.
    member: Option<GzDecoder<Vec<u8>>>,
    input: Vec<u8>,
    taken: usize,
}

fn damaged(cause: std::io::Error) -> Error {
    error!(Parse, "{cause}")
}

impl Gunzip {
    /// Call it once [`Self::piece`] has returned no bytes.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.input.drain(..std::mem::take(&mut self.taken));
        memory::extend(&mut self.input, chunk)
    }

    /// The next decompressed bytes; empty when more input is needed.
    pub fn piece(&mut self) -> Result<Vec<u8>> {
        let mut plain = memory::with_capacity(PIECE_BYTES + PIECE_BYTES / 4)?;
        while plain.len() < PIECE_BYTES && self.taken < self.input.len() {
            let rest = &self.input[self.taken..];
            // Zeros after a member are padding, as tar and tapes add it.
            if self.member.is_none() && rest[0] == 0 {
                self.taken += 1;
                continue;
            }
            let member = self.member.get_or_insert_with(|| GzDecoder::new(Vec::new()));
            let read = member.write(rest).map_err(damaged)?;
            self.taken += read;
            if read == 0 { member.try_finish() } else { member.flush() }.map_err(damaged)?;
            plain.append(member.get_mut());
            self.member.take_if(|_| read == 0);
        }
        Ok(plain)
    }

    /// Fails if the last member is cut short.
    pub fn end(&mut self) -> Result<()> {
        self.member.as_mut().map_or(Ok(()), |member| member.try_finish().map_err(damaged))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zipped(plain: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    }

    fn read(bytes: &[u8], chunk_bytes: usize) -> Result<Vec<u8>> {
        let mut gunzip = Gunzip::default();
        let mut all = Vec::new();
        for chunk in bytes.chunks(chunk_bytes) {
            gunzip.feed(chunk)?;
            while let Some(piece) = Some(gunzip.piece()?).filter(|piece| !piece.is_empty()) {
                assert!(piece.len() < 2 * PIECE_BYTES);
                all.extend(piece);
            }
        }
        gunzip.end().map(|()| all)
    }

    #[test]
    fn members_are_joined_wherever_the_chunks_end() {
        let long = vec![7; 5 * PIECE_BYTES];
        let members =
            [zipped(b"one"), zipped(b""), vec![0; 9], zipped(&long), zipped(b"two")].concat();
        let plain = [b"one", &long[..], b"two"].concat();
        for chunk_bytes in [1, 7, 23, usize::MAX] {
            assert!(read(&members, chunk_bytes).unwrap() == plain);
            assert!(read(&[&members[..], &[0; 40]].concat(), chunk_bytes).unwrap() == plain);
        }
    }

    #[test]
    fn a_header_may_have_a_name_a_comment_and_an_extra_field() {
        let header = flate2::GzBuilder::new().filename("a.csv").comment("b").extra([0; 300]);
        let mut encoder = header.write(Vec::new(), flate2::Compression::fast());
        encoder.write_all(b"one").unwrap();
        let member = encoder.finish().unwrap();
        for chunk_bytes in [1, 7, usize::MAX] {
            assert_eq!(read(&member.repeat(2), chunk_bytes).unwrap(), b"oneone");
        }
    }

    #[test]
    fn a_file_that_is_cut_short_or_changed_is_refused() {
        let member = zipped(b"some words");
        let mut both = member.repeat(2);
        for length in (1..both.len()).filter(|&length| length != member.len()) {
            assert!(read(&both[..length], 5).is_err(), "{length}");
        }
        both[member.len() - 6] ^= 1;
        assert!(read(&both, 5).is_err());
    }
}
