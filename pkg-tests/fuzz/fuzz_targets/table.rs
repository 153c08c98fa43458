//! A table that reads gives a sound recipe, which gives the same features again.
#![no_main]

use symsgd::features::Recipe;
use symsgd::formats::table::{TableOptions, read_table};
use symsgd::work::{Work, finish};
use symsgd_fuzz as _;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let work = Work::default();
    let options = TableOptions { likely_label: Some(("label".into(), 0)), ..Default::default() };
    let Ok(data) = finish(read_table(bytes, options, &work)) else { return };
    let Ok((recipe, x)) = finish(Recipe::fit(data.features(), &work)) else { return };
    recipe.check().unwrap();
    assert!(finish(recipe.apply(data.features(), &work)).unwrap() == x);
});
