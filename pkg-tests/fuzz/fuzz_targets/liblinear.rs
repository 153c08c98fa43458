//! A LIBLINEAR model that reads is sound, and is written back with the same weights.
#![no_main]

use symsgd::formats::liblinear::{read_liblinear, write_liblinear};
use symsgd_fuzz as _;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = read_liblinear(bytes) else { return };
    model.check().unwrap();
    let again = read_liblinear(write_liblinear(&model).unwrap().as_bytes()).unwrap();
    assert!(again.weights == model.weights && again.bias == model.bias);
});
