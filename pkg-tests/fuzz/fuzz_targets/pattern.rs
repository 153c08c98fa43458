//! Whatever a pattern finds is there, and the path of each match finds it again.
#![no_main]

use symsgd::registry::{Registry, Value};
use symsgd_fuzz as _;

fn tree(levels: usize) -> Registry {
    let registry = Registry::default();
    registry.add_tag(["a", "b"][levels % 2]).unwrap();
    for key in ["a", "ab", "bé"] {
        let value = if levels == 0 { 1.0.into() } else { Value::Registry(tree(levels - 1)) };
        registry.set(key, value).unwrap();
    }
    registry
}

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    let root = tree(2);
    for place in root.find(pattern, false).unwrap_or_default() {
        assert!(place.value().unwrap().is_some());
        assert_eq!(root.find(&place.path, false).unwrap().len(), 1);
    }
});
