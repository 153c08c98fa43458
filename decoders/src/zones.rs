//! Times in a zone, spelled with their offset as a CSV file has them. The host knows the zones.

use std::collections::HashMap;

use chrono::{DateTime, FixedOffset, SecondsFormat};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// By how many minutes a zone is ahead of UTC at a time; 0 for a zone that the host lacks.
    #[wasm_bindgen(js_namespace = host, js_name = minutesAhead)]
    fn minutes_ahead(zone: &str, seconds: f64) -> i32;
}

/// No zone changes its offset twice within this many seconds.
const WEEK: i64 = 7 * 86_400;

thread_local! {
    /// Asking the host takes microseconds, so its answers are kept.
    static KNOWN: std::cell::RefCell<HashMap<String, HashMap<i64, i32>>> = Default::default();
}

pub fn is_utc(zone: &str) -> bool {
    ["", "UTC", "Etc/UTC", "GMT", "Z", "+00:00"].contains(&zone)
}

/// Calls `with` with a function that spells seconds and nanoseconds since 1970.
pub fn spelling<T>(zone: &str, with: impl FnOnce(&mut dyn FnMut(i64, u32) -> String) -> T) -> T {
    KNOWN.with_borrow_mut(|zones| {
        let known = zones.entry(zone.into()).or_default();
        let mut at =
            |time: i64| *known.entry(time).or_insert_with(|| minutes_ahead(zone, time as f64));
        with(&mut |seconds, nanoseconds| {
            let Some(time) = DateTime::from_timestamp(seconds, nanoseconds) else {
                return seconds.to_string();
            };
            let week = seconds - seconds.rem_euclid(WEEK);
            // Offsets change on a quarter of an hour.
            let ahead = if at(week) == at(week + WEEK) {
                at(week)
            } else {
                at(seconds - seconds.rem_euclid(900))
            };
            let time = FixedOffset::east_opt(60 * ahead)
                .map_or(time.fixed_offset(), |zone| time.with_timezone(&zone));
            time.to_rfc3339_opts(SecondsFormat::AutoSi, false)
        })
    })
}
