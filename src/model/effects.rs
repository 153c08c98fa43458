//! What each column, part of a date and cross adds to the score, centred on the training rows.

use std::ops::Range;

use serde::Serialize;

use super::profile::decode;
use super::{Model, Moments};
use crate::data::dates::{DAY, MONTHS, WEEKDAYS};
use crate::data::privacy::shown;
use crate::data::{ColumnKey, Label, loose_name};
use crate::error::{Result, quoted};
use crate::features::{
    Basis, Category, ColumnRecipe, Cross, Date, Encode, Encoding, Factor, Flag, Input, List,
    Number, Spline, Text, Vocabulary, YEAR, filler_mark,
};
use crate::objective::{Task, place_of};
use crate::{ensure, error};

/// Points plotted along a linear effect (whose confidence band curves) and along a year; words
/// listed.
const LINE_POINTS: usize = 8;
const SEASON_POINTS: usize = 25;
const MAX_WORDS: usize = 20;

/// A value on a plot's axis. `None` is a missing value.
type AxisValue = Option<Label>;

/// A list for one column, and a list of lists for a cross.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Lists<T> {
    One(Vec<T>),
    Many(Vec<Vec<T>>),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum EffectKind {
    Number,
    Category,
    Text,
    Vector,
    Trend,
    Season,
    Weekday,
    Hour,
    Cross,
}

#[derive(Serialize)]
pub struct Effect {
    name: String,
    kind: EffectKind,
    columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<Label>,
    /// The standard deviation of the term's contribution to the training rows' scores.
    importance: f64,
    x: Lists<AxisValue>,
    y: Lists<f64>,
    low: Lists<f64>,
    high: Lists<f64>,
}

/// A term's value at one point.
#[derive(Clone)]
struct EffectPoint {
    x: AxisValue,
    y: f64,
    error: f64,
}

/// One term's effect, before its confidence band is added.
struct Outline {
    kind: EffectKind,
    entries: Vec<EffectPoint>,
    variance: f64,
}

/// One output of a model, read term by term.
struct OutputView<'a> {
    model: &'a Model,
    output: usize,
    /// −1 for the negative class of a binary model, else 1.
    sign: f64,
}

/// The z with P(|Z| ≤ z) = `chance` for a standard normal Z, by bisection.
fn normal_bound(chance: f64) -> f64 {
    let halved = |[low, high]: [f64; 2], _| {
        let middle = f64::midpoint(low, high);
        if libm::erf(middle / std::f64::consts::SQRT_2) < chance {
            [middle, high]
        } else {
            [low, middle]
        }
    };
    (0..50).fold([0.0, 10.0], halved)[0]
}

fn number(x: f64) -> AxisValue {
    Some(Label::Number(x))
}

fn text(name: &str) -> AxisValue {
    Some(Label::Text(name.into()))
}

fn level_point(category: &Category, level: usize) -> AxisValue {
    if level == category.vocabulary.features() {
        return text("(other)");
    }
    Some(category.vocabulary.name(level)).filter(|name| !name.is_empty()).map(Label::Text)
}

impl Model {
    /// The terms' effects by descending importance, for `label` or else for every class.
    pub fn effects(&self, label: Option<&Label>, interval: f64) -> Result<Vec<Effect>> {
        ensure!(
            interval > 0.0 && interval < 1.0,
            InvalidOption,
            "interval must be between 0 and 1, not {interval}"
        );
        let labels = match label {
            None if self.outputs() > 1 => self.classes.iter().map(Some).collect(),
            _ => vec![label],
        };
        let mut effects = Vec::new();
        for label in labels {
            let (output, sign) = self.output_for(label)?;
            let own = OutputView { model: self, output, sign }.effects(normal_bound(interval));
            effects
                .extend(own.into_iter().map(|effect| Effect { label: label.cloned(), ..effect }));
        }
        effects.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        Ok(effects)
    }
}

impl Outline {
    /// The effect with a band of ±`z` standard errors. `axes` is given for a cross.
    fn drawn(
        self,
        name: String,
        columns: Vec<String>,
        axes: Option<[Vec<AxisValue>; 2]>,
        z: f64,
    ) -> Effect {
        let values = |errors: f64| {
            let all: Vec<f64> =
                self.entries.iter().map(|entry| entry.y + errors * entry.error).collect();
            match &axes {
                Some([_, across]) => {
                    Lists::Many(all.chunks(across.len()).map(<[f64]>::to_vec).collect())
                }
                None => Lists::One(all),
            }
        };
        let [y, low, high] = [0.0, -z, z].map(values);
        let x = match axes {
            Some(axes) => Lists::Many(axes.into()),
            None => Lists::One(self.entries.into_iter().map(|entry| entry.x).collect()),
        };
        Effect {
            name,
            kind: self.kind,
            columns,
            label: None,
            importance: self.variance.max(0.0).sqrt(),
            x,
            y,
            low,
            high,
        }
    }
}

impl OutputView<'_> {
    fn effects(&self, z: f64) -> Vec<Effect> {
        let Some(recipe) = self.model.recipe.columns() else {
            let line = |own: &Moments| {
                let name = own.feature.to_string();
                let outline = self.number(&Number::default(), own.feature as usize);
                outline.drawn(name.clone(), vec![name], None, z)
            };
            let lines = self.model.summary.moments.iter().map(line);
            return lines.filter(|effect| effect.importance > 0.0).collect();
        };
        let blocks = recipe.blocks();
        let mut effects = Vec::new();
        for (at, (input, block)) in recipe.inputs.iter().zip(&blocks).enumerate() {
            // A column that acts only through a cross is still listed, as flat.
            let is_crossed =
                recipe.crosses.iter().flat_map(|cross| &cross.0).any(|factor| factor.input == at);
            for (suffix, outline) in self.outlines(input, block.start) {
                if outline.variance > 0.0 || is_crossed {
                    effects.push(outline.drawn(
                        input.title() + suffix,
                        vec![input.title()],
                        None,
                        z,
                    ));
                }
            }
        }
        for (cross, block) in recipe.crosses.iter().zip(&blocks[recipe.inputs.len()..]) {
            let columns =
                cross.0.iter().map(|factor| recipe.inputs[factor.input].title()).collect();
            let axes = cross.0.each_ref().map(|factor| axis_of(recipe, factor));
            effects.push(self.cross(cross, block.clone()).drawn(
                recipe.cross_name(cross),
                columns,
                Some(axes),
                z,
            ));
        }
        effects
    }

    /// The input's effects, each with a suffix for the column's name.
    fn outlines(&self, input: &Input, first: usize) -> Vec<(&'static str, Outline)> {
        match &input.encoding {
            Encoding::Number(own) => vec![("", self.number(own, first))],
            Encoding::Category(category) => {
                let levels = first..first + category.features();
                vec![(
                    "",
                    self.levels(EffectKind::Category, levels, |level| level_point(category, level)),
                )]
            }
            Encoding::Text(Text { vocabulary, .. })
            | Encoding::List(List { tags: Category { vocabulary, .. } }) => {
                vec![("", self.words(vocabulary, first))]
            }
            Encoding::Date(date) => self.date(date, first),
            Encoding::Vector(vector) => {
                let features = first..first + vector.features();
                let variance = features.map(|j| self.weight(j).powi(2) * self.moments(j).1).sum();
                vec![("", Outline { kind: EffectKind::Vector, entries: Vec::new(), variance })]
            }
        }
    }

    fn weight(&self, feature: usize) -> f64 {
        self.sign * f64::from(self.model.weights_of(self.output)[feature])
    }

    fn place(&self, feature: usize) -> Option<usize> {
        self.model.summary.places(feature..feature + 1).next()
    }

    /// A feature's mean and variance, from the summary or else roughly from the profile.
    fn moments(&self, feature: usize) -> (f64, f64) {
        if let Some(place) = self.place(feature) {
            let Moments { mean, variance, .. } = self.model.summary.moments[place];
            return (mean.into(), variance.into());
        }
        let Some(training) = &self.model.training else { return (0.0, 1.0) };
        let profile = &training.profile;
        let column = decode(profile.scales[feature]);
        match profile.mean(feature) {
            0.0 => {
                let mean = (column.count * column.squares).sqrt() / profile.rows.max(1.0);
                (mean, (column.squares / profile.rows.max(1.0) - mean * mean).max(0.0))
            }
            mean => (mean, profile.spread(feature).powi(2)),
        }
    }

    fn mean(&self, features: Range<usize>) -> f64 {
        features.map(|feature| self.weight(feature) * self.moments(feature).0).sum()
    }

    /// A feature's standard error, from term selection if known. Otherwise 1/√(information · rows ·
    /// `variance`), as if it were the only feature, with the information estimated from the last
    /// loss.
    fn error(&self, feature: usize, variance: f64) -> f64 {
        let summary = &self.model.summary;
        let known = self
            .place(feature)
            .and_then(|place| summary.errors.get(place * self.model.outputs() + self.output));
        if let Some(&error) = known.filter(|&&error| error > 0.0) {
            return error.into();
        }
        let Some(training) = &self.model.training else { return 0.0 };
        let loss = training.history.last().map_or(0.0, |pass| pass.loss).max(1e-12);
        let criterion = self.model.criterion();
        let information = if criterion.loss.is_regression() {
            criterion.typical_curvature()
                / criterion.loss.function().dispersion(&criterion, loss, 1.0)
        } else {
            loss / (3.0 * self.model.outputs() as f64)
        };
        1.0 / (information * (training.tuning.rows * variance).max(1.0))
            .max(f64::MIN_POSITIVE)
            .sqrt()
    }

    /// The point of an indicator feature, centred by the term's `mean`.
    fn entry(&self, x: AxisValue, feature: usize, mean: f64) -> EffectPoint {
        let share = self.moments(feature).0;
        EffectPoint {
            x,
            y: self.weight(feature) - mean,
            error: self.error(feature, share / (1.0 - share).max(1e-9)),
        }
    }

    /// A term's variance, Σ share·y² − mean², for features that sum to at most 1 in a row. Rows
    /// that interpolate between hats reduce it, by the squared differences from each hat's
    /// `neighbours`.
    fn variance(&self, features: Range<usize>, neighbours: impl Fn(usize) -> Vec<usize>) -> f64 {
        let mut squares = 0.0;
        for feature in features.clone() {
            let (share, variance) = self.moments(feature);
            let weight = self.weight(feature);
            let shared = |other: usize| {
                let (share, variance) = self.moments(other);
                (share - variance - share * share).max(0.0)
            };
            let others =
                neighbours(feature - features.start).into_iter().map(|at| features.start + at);
            let [total, apart] = others.fold([f64::MIN_POSITIVE, 0.0], |[total, apart], other| {
                [
                    total + shared(other),
                    apart + shared(other) * (self.weight(other) - weight).powi(2),
                ]
            });
            squares += share * weight * weight
                - 0.5 * (share - variance - share * share).max(0.0) * apart / total;
        }
        squares - self.mean(features).powi(2)
    }

    fn levels(
        &self,
        kind: EffectKind,
        features: Range<usize>,
        point: impl Fn(usize) -> AxisValue,
    ) -> Outline {
        let mean = self.mean(features.clone());
        let is_shown = |&feature: &usize| match self.model.summary.moments.is_empty() {
            true => self.weight(feature) != 0.0,
            false => self.place(feature).is_some(),
        };
        let entry = |feature: usize| self.entry(point(feature - features.start), feature, mean);
        let entries = features.clone().filter(is_shown).map(entry).collect();
        Outline { kind, entries, variance: self.variance(features, |_| Vec::new()) }
    }

    fn number(&self, own: &Number, first: usize) -> Outline {
        let features = first..first + own.features();
        let mean = self.mean(features.clone());
        let flag = (own.flag != Flag::None).then_some(first + own.spline.features());
        let value = |x: f32| {
            let mut sum = -mean;
            own.encode_number(own.spline.place(x), |j, x| {
                sum += self.weight(first + j) * f64::from(x)
            });
            sum
        };
        let (centre, spread) = self.moments(first);
        let [least, most] = own.range.unwrap_or([f32::MIN, f32::MAX]).map(f64::from);
        let ends = match own.is_binary {
            true => [0.0, 1.0].map(|end| end - own.offset),
            false => [-2.5, 2.5].map(|far| (centre + far * spread.sqrt()).max(least).min(most)),
        };
        let line: [f32; LINE_POINTS] = std::array::from_fn(|at| {
            (ends[0] + (ends[1] - ends[0]) * at as f64 / (LINE_POINTS - 1) as f64) as f32
        });
        let flagged = flag.map_or(0.0, |flag| self.moments(flag).0);
        let missing = if own.flag == Flag::Present { 1.0 - flagged } else { flagged };
        let mut entries = Vec::new();
        let variance = if let Spline { knots } = &own.spline
            && own.spline.is_curved()
        {
            // Skip the outer knots, which only bound the extrapolation.
            for (at, &knot) in knots.iter().enumerate().take(knots.len() - 1).skip(1) {
                let entry = self.entry(number(f64::from(knot) + own.offset), first + at, mean);
                entries.push(EffectPoint { y: value(knot), ..entry });
            }
            let hats = first..first + knots.len();
            let neighbours = |at: usize| {
                [at.wrapping_sub(1), at + 1].into_iter().filter(|&at| at < knots.len()).collect()
            };
            // The hats' variance counts missing rows as 0, so add the indicator's variance and
            // covariance.
            let level = self.mean(hats.clone());
            let gap = value(f32::NAN) - value(knots[0]) + self.weight(first);
            self.variance(hats, neighbours) + missing * (1.0 - missing) * gap * gap
                - 2.0 * missing * gap * level
        } else {
            let slope_error = self.error(first, spread);
            for &x in if own.knots.is_empty() { &line[..] } else { &own.knots } {
                let error = slope_error * (f64::from(x) - centre).abs();
                entries.push(EffectPoint {
                    x: number(f64::from(x) + own.offset),
                    y: value(x),
                    error,
                });
            }
            let bent =
                entries.iter().map(|entry| entry.y * entry.y).sum::<f64>() / entries.len() as f64;
            let flag_weight = flag.map_or(0.0, |flag| self.weight(flag));
            let straight = spread * self.weight(first).powi(2)
                + missing * (1.0 - missing) * flag_weight.powi(2);
            if own.knots.is_empty() { straight } else { bent }
        };
        if let Some(flag) = flag.filter(|_| missing > 0.0) {
            entries.push(EffectPoint {
                x: None,
                y: value(f32::NAN),
                error: self.error(flag, missing / (1.0 - missing).max(1e-9)),
            });
        }
        let mut variance = variance;
        for (filler, level) in own.levels().enumerate() {
            let entry = self.entry(text(&shown(&own.fillers[filler])), first + level, mean);
            entries.push(EffectPoint { y: value(filler_mark(filler)), ..entry });
            variance += self.moments(first + level).1 * self.weight(first + level).powi(2);
        }
        Outline { kind: EffectKind::Number, entries, variance }
    }

    fn date(&self, date: &Date, first: usize) -> Vec<(&'static str, Outline)> {
        let flag = if date.flags_missing { Flag::Missing } else { Flag::None };
        let mut trend =
            self.number(&Number { spline: date.trend.clone(), flag, ..Number::default() }, first);
        for entry in &mut trend.entries {
            if let Some(Label::Number(days)) = &mut entry.x {
                *days = (1000.0 * (date.origin + *days * DAY)).round();
            }
        }
        let mut all = vec![(" (trend)", Outline { kind: EffectKind::Trend, ..trend })];
        let [waves, weekdays, hours, end] = date.starts().map(|start| first + start);
        if date.season {
            all.push((" (season)", self.season(waves..weekdays)));
        }
        if date.weekday {
            all.push((
                " (weekday)",
                self.levels(EffectKind::Weekday, weekdays..hours, |day| text(WEEKDAYS[day])),
            ));
        }
        if date.hour {
            all.push((
                " (hour)",
                self.levels(EffectKind::Hour, hours..end, |hour| number(hour as f64)),
            ));
        }
        all
    }

    fn season(&self, waves: Range<usize>) -> Outline {
        let mean = self.mean(waves.clone());
        let error = std::f64::consts::SQRT_2 * self.error(waves.start, 0.5);
        let entry = |point: usize| {
            let share = point as f64 / (SEASON_POINTS - 1) as f64;
            let values = waves.clone().zip(Date::waves(std::f64::consts::TAU * share));
            let y = values.map(|(feature, wave)| self.weight(feature) * wave).sum::<f64>() - mean;
            EffectPoint { x: number((share * YEAR / DAY).round()), y, error }
        };
        let variance = waves
            .clone()
            .map(|feature| self.weight(feature).powi(2) * self.moments(feature).1)
            .sum();
        Outline {
            kind: EffectKind::Season,
            entries: (0..SEASON_POINTS).map(entry).collect(),
            variance,
        }
    }

    /// The strongest words, each with what it adds to a text that has it, treated as independent.
    fn words(&self, vocabulary: &Vocabulary, first: usize) -> Outline {
        let strength =
            |term: usize| self.weight(first + term).powi(2) * self.moments(first + term).1;
        let mut terms: Vec<(usize, f64)> =
            (0..vocabulary.features()).map(|term| (term, strength(term))).collect();
        let variance = terms.iter().map(|term| term.1).sum();
        terms.sort_by(|a, b| b.1.total_cmp(&a.1));
        let entry = |&(term, _): &(usize, f64)| {
            let (mean, variance) = self.moments(first + term);
            let size = if mean > 0.0 { variance / mean + mean } else { 1.0 };
            let error = size * self.error(first + term, variance);
            EffectPoint {
                x: text(&vocabulary.name(term)),
                y: size * self.weight(first + term),
                error,
            }
        };
        Outline {
            kind: EffectKind::Text,
            entries: terms.iter().take(MAX_WORDS).map(entry).collect(),
            variance,
        }
    }

    fn cross(&self, Cross([first, second]): &Cross, cells: Range<usize>) -> Outline {
        let mean = self.mean(cells.clone());
        let width = second.basis.size();
        let near = |factor: &Factor, at: usize| {
            let reach = usize::from(matches!(factor.basis, Basis::Hats(_)));
            at.saturating_sub(reach)..(at + reach + 1).min(factor.basis.size())
        };
        let neighbours = |at: usize| {
            let along = near(first, at / width).map(|i| i * width + at % width);
            let across = near(second, at % width).map(|j| at - at % width + j);
            along.chain(across).filter(|&other| other != at).collect()
        };
        let entries = cells.clone().map(|feature| self.entry(None, feature, mean)).collect();
        Outline { kind: EffectKind::Cross, entries, variance: self.variance(cells, neighbours) }
    }
}

fn axis_of(recipe: &ColumnRecipe, factor: &Factor) -> Vec<AxisValue> {
    let point = |at: usize| match (&factor.basis, &recipe.inputs[factor.input].encoding) {
        (Basis::Hats(knots), Encoding::Number(own)) => number(f64::from(knots[at]) + own.offset),
        (Basis::Levels(levels), Encoding::Category(category)) => {
            level_point(category, levels[at] as usize)
        }
        (Basis::Weekday, _) => text(WEEKDAYS[at]),
        (Basis::Month, _) => text(MONTHS[at]),
        _ => number(at as f64),
    };
    (0..factor.basis.size()).map(point).collect()
}

/// A piecewise-linear curve.
#[derive(Serialize)]
pub struct Curve {
    x: Vec<f64>,
    y: Vec<f64>,
}

impl Model {
    /// A numeric column's effect at its knots or, if it is linear, on either side of its mean.
    pub fn curve(&self, column: &ColumnKey, label: Option<&Label>) -> Result<Curve> {
        let inputs = self.recipe.columns().map_or(&[][..], |recipe| &recipe.inputs);
        let is_wanted = |input: &Input| match column {
            ColumnKey::Name(name) => loose_name(&input.title()) == loose_name(name),
            ColumnKey::Position(at) => input.place.position as usize == *at,
        };
        let at = inputs.iter().position(is_wanted).unwrap_or(inputs.len());
        let Some(Encoding::Number(number)) = inputs.get(at).map(|input| &input.encoding) else {
            let column = match column {
                ColumnKey::Name(name) => quoted(name),
                ColumnKey::Position(at) => at.to_string(),
            };
            return Err(error!(
                InvalidOption,
                "the model's recipe has no column of numbers {column}"
            ));
        };
        let first: usize = inputs[..at].iter().map(|input| input.encoding.features()).sum();
        let (output, sign) = self.output_for(label)?;
        let spread =
            self.training.as_ref().map_or(1.0, |training| training.profile.spread(first)) as f32;
        let ends = [number.fill - spread, number.fill + spread];
        let points = match &number.spline.knots[..] {
            [_, inner @ .., _] if !inner.is_empty() => inner,
            _ if number.knots.is_empty() => &ends,
            _ => &number.knots,
        };
        let effect = |&x: &f32| {
            let weights = self.weights_of(output);
            let mut sum = 0.0;
            number.encode_number(number.spline.place(x), |j, value| {
                sum += f64::from(weights[first + j]) * f64::from(value)
            });
            sign * sum
        };
        let x = points.iter().map(|&x| f64::from(x) + number.offset).collect();
        Ok(Curve { x, y: points.iter().map(effect).collect() })
    }

    /// A class's output and its sign: −1 for the negative class of a binary model.
    pub(super) fn output_for(&self, label: Option<&Label>) -> Result<(usize, f64)> {
        let Some(label) = label else {
            ensure!(
                self.outputs() == 1,
                InvalidOption,
                "each class has a curve of its own: pass label"
            );
            return Ok((0, 1.0));
        };
        let class = place_of(&self.classes, label)
            .ok_or_else(|| error!(InvalidOption, "{label} is not one of the model's classes"))?;
        let is_binary = self.task == Task::Classes && self.outputs() == 1;
        Ok(if is_binary { (0, 2.0 * class as f64 - 1.0) } else { (class, 1.0) })
    }
}
