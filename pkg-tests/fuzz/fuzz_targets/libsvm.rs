//! A file reads the same whole as cut in two.
#![no_main]

use symsgd::data::{Dataset, Features};
use symsgd::error::Result;
use symsgd::formats::libsvm::{LibsvmOptions, LibsvmReader, read_libsvm};
use symsgd::tensor::Matrix;
use symsgd::work::{Work, finish};
use symsgd_fuzz as _;

async fn read_in_two(bytes: &[u8], work: &Work) -> Result<Dataset> {
    let mut reader = LibsvmReader::new(LibsvmOptions::default(), None)?;
    let (first, second) = bytes.split_at(bytes.len().min(bytes.len() / 2 + 4));
    reader.feed(first, work).await?;
    reader.feed(second, work).await?;
    reader.end(work).await?;
    reader.take()
}

fn matrix(data: Result<Dataset>) -> Option<Matrix> {
    match data.ok()?.into_parts().0 {
        Features::Numeric { x, .. } => Some(x),
        Features::Table(_) => panic!("libsvm rows are numbers"),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let work = Work::default();
    let whole = finish(read_libsvm(bytes, LibsvmOptions::default(), &work));
    assert!(matrix(whole) == matrix(finish(read_in_two(bytes, &work))));
});
