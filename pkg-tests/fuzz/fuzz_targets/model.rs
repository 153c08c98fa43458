//! A model whose checksum is right and whose contents are anything is refused, or can be used.
#![no_main]

use symsgd::formats::libsvm::read_libsvm;
use symsgd::formats::model::{read_model, write_model};
use symsgd::formats::table::{TableOptions, read_table};
use symsgd::train::{Lesson, Reach, partial_fit};
use symsgd::work::{Work, finish};
use symsgd_fuzz as _;

const NUMBERS: &[u8] = b"0 1:1 3:2\n1 2:0.5 40:1\n";
const RECORDS: &[u8] = b"label,text,size,colour\nyes,a fine film,3,red\nno,dull plot,,green\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sealed = bytes[..bytes.len().saturating_sub(4)].to_vec();
    sealed.extend(crc32fast::hash(&sealed).to_le_bytes());
    let Ok(model) = read_model(&sealed) else { return };
    assert!(read_model(&write_model(&model).unwrap()).unwrap().weights == model.weights);

    let work = Work::default();
    let options = TableOptions { likely_label: Some(("label".into(), 0)), ..Default::default() };
    let numbers = finish(read_libsvm(NUMBERS, Default::default(), &work));
    for data in [numbers.unwrap(), finish(read_table(RECORDS, options, &work)).unwrap()] {
        // Errors are fair answers here; only a panic or a hang is not.
        drop(finish(model.scores(&data, &work)));
        drop(finish(model.grown(&data, &work)));
        let lesson = Lesson { first_row: 0, reach: Reach::Fewest(None), half_life: None };
        drop(finish(partial_fit(&model, &data, lesson, &work)));
    }
    drop(model.top_features(3, None));
});
