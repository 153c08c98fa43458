//! A column of dates or times as features: a trend, the season, the weekday and the hour.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::encoding::{Doubt, Encode, Parsed, Source, is_default};
use super::spline::Spline;
use crate::data::CellValues;
use crate::data::dates::{
    DAY, WEEKDAYS, calendar, hour, parse_with_zone, since_midnight, spell, weekday,
};
use crate::data::outliers::{Ordinary, is_valid};
use crate::error::{Result, quoted};
use crate::{error, memory};

pub const YEAR: f64 = 365.2425 * DAY;
/// The time span needed to learn a yearly or a weekly cycle. Over less, it is confounded with the
/// trend.
const SEASON_SPAN: f64 = 0.8 * YEAR;
const WEEKDAY_SPAN: f64 = 13.0 * DAY;
const WAVES: [&str; 4] = ["yearly sine", "yearly cosine", "half-yearly sine", "half-yearly cosine"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Date {
    /// The training mean, in seconds since 1970. The trend counts days from here.
    pub origin: f64,
    #[serde(rename = "spline", default, skip_serializing_if = "is_default")]
    pub trend: Spline,
    /// Whether an ambiguous date has its day first, unless its own file shows otherwise.
    pub day_first: Option<bool>,
    pub fillers: Vec<String>,
    pub flags_missing: bool,
    pub season: bool,
    pub weekday: bool,
    pub hour: bool,
    /// Whether a time is taken as written, and not moved to UTC. So it is if training had offsets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: bool,
    /// A time outside these bounds is read as missing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub valid: Option<[f64; 2]>,
}

fn ahead_of_utc(source: Source, code: usize) -> f64 {
    let CellValues::Texts(texts) = &*source.column().values else { return 0.0 };
    // Only a cell with a clock and a sign after it can have an offset.
    let has_sign =
        texts.get(code).split_once(':').is_some_and(|(_, rest)| rest.contains(['+', '-']));
    has_sign.then(|| parse_with_zone(texts.get(code))).flatten().map_or(0.0, |(_, ahead)| ahead)
}

/// Whether the day comes first, if one of the two numbers never changes. The same day of several
/// months is likelier than the first twelve days of one month.
fn monthly_order(source: Source, counts: &[u32]) -> Option<bool> {
    let both = (0..counts.len())
        .filter(|&code| counts[code] > 0)
        .filter_map(|code| source.column().times(code));
    let mut days = both.map(|times| times.map(|time| calendar(time).2));
    let first = days.next()?;
    let is_constant = days
        .fold([true; 2], |same, own| [0, 1].map(|order| same[order] && own[order] == first[order]));
    (is_constant[0] != is_constant[1]).then_some(is_constant[0])
}

impl Date {
    /// Each distinct value in seconds since 1970; NaN if it is missing or no row has it.
    pub fn read(&self, source: Source, counts: &[u32]) -> Result<Vec<f64>> {
        let column = source.column();
        let mut times = memory::filled(f64::NAN, counts.len())?;
        for code in (0..counts.len()).filter(|&code| counts[code] > 0) {
            let fault = |fault: &str| {
                let cell = quoted(&*column.values.text(code));
                let error =
                    error!(InvalidData, "{} holds dates, but {cell} {fault}", source.title());
                Err(source.locate(code, error))
            };
            match (column.times(code), column.day_first.or(self.day_first)) {
                (Some([a, b]), None) if a != b => {
                    return fault(
                        "could have its day or its month first: write it as year-month-day, or \
                         pass dayFirst: true or false",
                    );
                }
                _ if column.is_far_time(code) && column.filler(&self.fillers, code).is_some() => {}
                (Some(both), day_first) => {
                    let ahead = if self.local { ahead_of_utc(source, code) } else { 0.0 };
                    let time = both[usize::from(day_first != Some(true))] + ahead;
                    times[code] = if is_valid(self.valid, time) { time } else { f64::NAN };
                }
                _ if column.is_missing(code) => {}
                _ if column.filler(&self.fillers, code).is_some() => {}
                _ => return fault("is not one: write it as year-month-day, or leave it empty"),
            }
        }
        Ok(times)
    }

    /// The first feature of the season, the weekday and the hour, and then the feature count.
    pub fn starts(&self) -> [usize; 4] {
        let season = self.trend.features() + usize::from(self.flags_missing);
        let weekday = season + WAVES.len() * usize::from(self.season);
        let hour = weekday + 7 * usize::from(self.weekday);
        [season, weekday, hour, hour + 24 * usize::from(self.hour)]
    }

    /// The trend's input: days since `origin`.
    pub fn days(&self, time: f64) -> f32 {
        ((time - self.origin) / DAY).clamp(-1e9, 1e9) as f32
    }

    /// The position in the year, from 0 to 1, with years of mean length.
    pub fn share_of_year(time: f64) -> f64 {
        (time / YEAR).rem_euclid(1.0)
    }

    /// The season's Fourier features: sin θ, cos θ, sin 2θ and cos 2θ.
    pub fn waves(angle: f64) -> [f64; 4] {
        let (sines, cosines) = wide::f64x2::new([angle, angle]).sin_cos();
        let sin = sines.to_array()[0];
        let cos = cosines.to_array()[0];
        [sin, cos, 2.0 * sin * cos, cos * cos - sin * sin]
    }

    fn encode_time(&self, time: f64, mut emit: impl FnMut(usize, f32)) {
        if time.is_nan() {
            return if self.flags_missing {
                emit(self.trend.features(), 1.0)
            };
        }
        let [waves, weekdays, hours, _] = self.starts();
        self.trend.encode(self.trend.place(self.days(time)), &mut emit);
        if self.season {
            let values = Self::waves(TAU * (time / YEAR).fract());
            (waves..).zip(values).for_each(|(feature, value)| emit(feature, value as f32));
        }
        if self.weekday {
            emit(weekdays + weekday(time), 1.0);
        }
        if self.hour {
            emit(hours + hour(time), 1.0);
        }
    }
}

impl Encode for Date {
    type Saved = Self;

    fn fit(source: Source) -> Result<Self> {
        let column = source.column();
        let counts = source.counts()?;
        let is_ambiguous = |code: usize| column.times(code).is_some_and(|[a, b]| a != b);
        let guess =
            || (0..counts.len()).any(is_ambiguous).then(|| monthly_order(source, &counts))?;
        let mut fitted = Self {
            day_first: column.day_first.or_else(guess),
            fillers: column.fillers.clone(),
            local: (0..counts.len()).any(|code| ahead_of_utc(source, code) != 0.0),
            ..Self::default()
        };
        let times = fitted.read(source, &counts)?;
        let mut known = memory::copied(&times)?;
        known.retain(|time| !time.is_nan());
        fitted.valid = Ordinary::of(&known)?.and_then(|ordinary| ordinary.valid);
        let mut sum = 0.0;
        let mut present = 0;
        let mut first = f64::MAX;
        let mut last = f64::MIN;
        let mut weekdays = 0u32;
        let mut hours = 0u32;
        column.codes.each(0..column.codes.rows, true, |_, code| {
            let time = times[code];
            if !time.is_nan() && is_valid(fitted.valid, time) {
                sum += time;
                present += 1;
                first = first.min(time);
                last = last.max(time);
                weekdays |= 1 << weekday(time);
                hours |= 1 << hour(time);
            }
        });
        let is_partial = !source.table.is_representative();
        // A stream's later chunks may bring the days and hours that its first lacks.
        let has_clock = since_midnight(first) != 0.0 || since_midnight(last) != 0.0;
        fitted.origin = (sum / present.max(1) as f64).round();
        fitted.flags_missing = (present < source.table.rows() || source.table.is_partial)
            && !source.is_nearly_empty(present);
        fitted.season = last - first >= SEASON_SPAN;
        fitted.weekday = is_partial || (last - first >= WEEKDAY_SPAN && weekdays.count_ones() > 1);
        fitted.hour = hours.count_ones() > 1 || (is_partial && has_clock);
        if present > 0 && !source.is_rising_chunk(|code| times[code]) {
            let [low, high] = [first, last].map(|time| fitted.days(time).into());
            fitted.trend = Spline::bounded(low, high, source.table, last - first < DAY);
        }
        Ok(fitted)
    }

    fn parse(&self, source: Option<Source>) -> Result<Parsed> {
        source.map_or(Ok(vec![f64::NAN]), |it| self.read(it, &it.counts()?)).map(Parsed::Times)
    }

    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], mut emit: impl FnMut(usize, usize, f32)) {
        let Parsed::Times(times) = parsed else { return };
        for &[row, code] in cells {
            self.encode_time(times[code as usize], |j, x| emit(row as usize, j, x));
        }
    }

    fn doubt(&self, source: Source, parsed: &Parsed) -> Result<Option<Doubt>> {
        let (Parsed::Times(times), Some(_)) = (parsed, self.valid) else { return Ok(None) };
        source.doubt(|code| times[code].is_nan() && source.column().times(code).is_some())
    }

    fn features(&self) -> usize {
        self.starts()[3]
    }

    fn name(&self, column: &str, feature: usize) -> String {
        let [waves, weekdays, hours, _] = self.starts();
        match feature {
            _ if self.trend.is_curved() && feature < self.trend.features() => {
                let day = (self.origin / DAY + f64::from(self.trend.knots[feature])).floor();
                format!("{column} near {}", spell(day * DAY))
            }
            0 => format!("{column} (trend)"),
            _ if feature < waves => format!("{column} (missing)"),
            _ if feature < weekdays => format!("{column} ({})", WAVES[feature - waves]),
            _ if feature < hours => format!("{column} ({})", WEEKDAYS[feature - weekdays]),
            _ => format!("{column} (hour {})", feature - hours),
        }
    }

    fn is_valid(&self) -> bool {
        self.origin.is_finite() && self.trend.is_valid()
    }

    fn save(&self) -> Result<Self> {
        Ok(self.clone())
    }

    fn restore(saved: Self) -> Result<Self> {
        Ok(saved)
    }
}
