//! A tensor that reads, in any format, has its entries inside its shape.
#![no_main]

use symsgd::formats::tensor::{Format, read};
use symsgd_fuzz as _;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    use Format::*;
    let named = [Npy, Npz, Mtx, Tns, EdgemlDense, EdgemlSparse, Ascii].map(Some);
    for format in named.into_iter().chain([None]) {
        if let Ok(tensor) = read(bytes, format) {
            tensor.for_each(&mut |at, _| tensor.shape().check_index(at)).unwrap();
        }
    }
});
