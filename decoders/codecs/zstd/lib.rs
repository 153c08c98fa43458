//! The calls that `parquet` and `arrow-ipc` make of the `zstd` crate, answered in Rust. Their
//! writers have to compile too, and get an error.

use std::io::{self, Cursor, ErrorKind};
use std::marker::PhantomData;

use structured_zstd::decoding::FrameDecoder;

pub fn compression_level_range() -> std::ops::RangeInclusive<i32> {
    1..=22
}

pub mod bulk {
    use super::*;

    pub struct Decompressor<'a>(FrameDecoder, PhantomData<&'a ()>);

    impl Decompressor<'_> {
        pub fn new() -> io::Result<Self> {
            Ok(Self(FrameDecoder::new(), PhantomData))
        }

        /// Appends to the vector, within its capacity.
        pub fn decompress_to_buffer(
            &mut self,
            packed: &[u8],
            plain: &mut Cursor<&mut Vec<u8>>,
        ) -> io::Result<usize> {
            let plain = plain.get_mut();
            let before = plain.len();
            self.0.decode_all_to_vec(packed, plain).map_err(io::Error::other)?;
            Ok(plain.len() - before)
        }

        pub fn decompress(&mut self, packed: &[u8], capacity: usize) -> io::Result<Vec<u8>> {
            let mut plain = Vec::with_capacity(capacity);
            self.decompress_to_buffer(packed, &mut Cursor::new(&mut plain))?;
            Ok(plain)
        }
    }

    pub struct Compressor<'a>(PhantomData<&'a ()>);

    impl Compressor<'_> {
        pub fn new(_level: i32) -> io::Result<Self> {
            Err(ErrorKind::Unsupported.into())
        }

        pub fn compress_to_buffer<T>(&mut self, _: &[u8], _: &mut T) -> io::Result<usize> {
            Err(ErrorKind::Unsupported.into())
        }
    }
}

pub mod stream {
    pub mod read {
        use std::io::{self, Read};

        use structured_zstd::decoding::{FrameDecoder, StreamingDecoder};

        pub struct Decoder;

        impl Decoder {
            pub fn with_buffer<R: Read>(packed: R) -> io::Result<StreamingDecoder<R, FrameDecoder>> {
                Ok(StreamingDecoder::new(packed))
            }
        }
    }
}

pub mod zstd_safe {
    use super::*;

    pub fn get_frame_content_size(packed: &[u8]) -> io::Result<Option<u64>> {
        let mut frame = FrameDecoder::new();
        frame.init(packed).map_err(io::Error::other)?;
        Ok(Some(frame.content_size()).filter(|&size| size > 0))
    }

    pub fn compress_bound(length: usize) -> usize {
        length + length / 256 + 64
    }
}
