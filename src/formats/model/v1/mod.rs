//! Reads format version 1 into the current model.

mod layout;

use super::arrays::{read_floats, read_weights, take};
use super::head::Head;
use super::recipe::{SavedColumns, SavedInput, SavedRecipe};
use super::sections::damaged;
use crate::data::IndexBase;
use crate::data::Label;
use crate::error::Result;
use crate::features::statistics::PenaltyShape;
use crate::features::{
    ColumnPlace, SavedCategory, SavedEncoding, SavedNumber, SavedText, SavedVocabulary,
};
use crate::memory;
use crate::model::profile::{Centred, Profile};
use crate::model::{
    Checkpoint, Combiner, Method, Model, Pass, RowCounts, Settings, Stop, Training, Tuning,
};
use crate::objective::{ClassWeight, Loss};
use crate::solver::symsgd::schedule::Schedule;
use crate::train::checkpoint::{Saved, SavedBest};

pub fn read(mut rest: &[u8]) -> Result<Model> {
    let layout::Head { loss, classes, features, bias, recipe, listed } = take(&mut rest)?;
    let head = Head {
        loss: match loss {
            layout::Loss::Logistic => Loss::Logistic,
            layout::Loss::Hinge => Loss::Hinge,
            layout::Loss::Squared => Loss::Squared,
        },
        loss_option: None,
        classes: labels(classes)?,
        features,
        multilabel: false,
        threshold: None,
        abstention: None,
        intervals: None,
    };
    let mut model = head.restore(saved_recipe(recipe)?.restore()?, bias, |count| {
        let Some(listed) = listed else {
            return read_floats(rest.split_off(..4 * count).ok_or_else(damaged)?);
        };
        let pairs = rest;
        (0..listed).try_for_each(|_| take::<(usize, f32)>(&mut rest).map(drop))?;
        read_weights(&pairs[..pairs.len() - rest.len()], count)
    })?;
    if let Some(record) = take::<Option<layout::Training>>(&mut rest)? {
        if record.settings.loss != loss {
            return Err(damaged());
        }
        let mut training = training(record, &model)?;
        let scales = memory::unshared(&mut training.profile.scales)?;
        for j in (0..features).filter(|&j| model.has_weight(j)) {
            scales[j] = take(&mut rest)?;
        }
        model.training = Some(training.into());
    }
    if rest.is_empty() { Ok(model) } else { Err(damaged()) }
}

fn label(label: layout::Label) -> Result<Label> {
    match label {
        layout::Label::Boolean(flag) => Ok(Label::Boolean(flag)),
        layout::Label::Number(number) if number.is_finite() => Ok(Label::Number(number)),
        layout::Label::Number(_) => Err(damaged()),
        layout::Label::Text(text) => Ok(Label::Text(text)),
    }
}

fn labels(all: Vec<layout::Label>) -> Result<Vec<Label>> {
    all.into_iter().map(label).collect()
}

fn saved_recipe(recipe: layout::Recipe) -> Result<SavedRecipe> {
    let place = |(name, position)| ColumnPlace { name, position };
    let input = |(column, encoding)| {
        Ok(SavedInput { column: place(column), presence: 0.0, encoding: saved_encoding(encoding)? })
    };
    Ok(match recipe {
        layout::Recipe::Numeric { width, base } => SavedRecipe::Numeric {
            width,
            base: base.map(|(zero_based, guessed)| IndexBase { zero_based, guessed }),
        },
        layout::Recipe::Columns { width, label, inputs } => SavedRecipe::Columns(SavedColumns {
            width,
            label: label.map(place),
            inputs: inputs.into_iter().map(input).collect::<Result<_>>()?,
            ..SavedColumns::default()
        }),
    })
}

fn saved_encoding(encoding: layout::Encoding) -> Result<SavedEncoding> {
    let saved = |(terms, hash_bits, examples): layout::Vocabulary| -> Result<_> {
        let mut saved = SavedVocabulary { hash_bits, ..SavedVocabulary::default() };
        memory::extend_text(&mut saved.terms, terms)?;
        memory::extend_text(&mut saved.examples, examples)?;
        Ok(saved)
    };
    Ok(match encoding {
        layout::Encoding::Number { fill, flags_missing } => {
            SavedEncoding::Number(SavedNumber { fill, flags_missing, ..SavedNumber::default() })
        }
        layout::Encoding::Category(vocabulary) => SavedEncoding::Category(SavedCategory {
            vocabulary: saved(vocabulary)?,
            ..SavedCategory::default()
        }),
        layout::Encoding::Text { words, characters, vocabulary, rows, rows_with } => {
            let vocabulary = saved(vocabulary)?;
            SavedEncoding::Text(SavedText {
                words,
                characters,
                vocabulary,
                rows,
                rows_with,
                ..SavedText::default()
            })
        }
    })
}

fn training(record: layout::Training, model: &Model) -> Result<Training> {
    let layout::Training { l2, rescaled, relative_l2, learning_rate, threads, rows, .. } = record;
    let pass = |(loss, objective, validation_loss, learning_rate)| Pass {
        method: Method::Symsgd,
        loss,
        objective,
        validation_loss,
        learning_rate,
    };
    let centred = |(feature, mean, deviation)| Centred { feature, mean, deviation };
    Ok(Training {
        settings: settings(record.settings, model)?,
        tuning: Tuning {
            l2,
            shape: rescaled.then_some(PenaltyShape::Rarity),
            relative_l2,
            total_rate: None,
            term_ridges: Vec::new(),
            loss_scale: 0.0,
            learning_rate,
            threads,
            rows,
            assumed_rows: 0.0,
            lazy_rows: 0.0,
            rows_left_out: 0.0,
            labels: None,
            exposure_weight: None,
        },
        class_weights: record.class_weights,
        mean_weight: record.mean_weight,
        history: record.history.into_iter().map(pass).collect(),
        best_pass: record.best_pass,
        temperature: None,
        stop: record.stop.map(|stop| match stop {
            layout::Stop::Tolerance => Stop::Tolerance,
            layout::Stop::Passes => Stop::Passes,
            layout::Stop::Validation => Stop::Validation,
            layout::Stop::Source => Stop::Source,
        }),
        gap: None,
        converged: record.converged,
        counts: RowCounts {
            rows: record.rows_learned,
            parallel_rows: record.parallel_rows,
            blocks: record.blocks,
            swept_rows: 0,
        },
        profile: Profile {
            rows: record.profile_rows,
            centred: record.centred.into_iter().map(centred).collect(),
            scales: memory::zeroed(model.features)?.into(),
        },
        warnings: Vec::new(),
        checkpoint: record.checkpoint.map(checkpoint).transpose()?.map(Into::into),
    })
}

fn settings(saved: layout::Settings, model: &Model) -> Result<Settings> {
    Ok(Settings {
        loss: model.loss,
        passes: saved.passes,
        tolerance: saved.tolerance,
        learning_rate: saved.learning_rate,
        conditioning: saved.conditioning,
        l2: saved.l2,
        l1: saved.l1,
        threads: saved.threads,
        update_frequency: saved.update_frequency,
        combiner: match saved.combiner {
            layout::Combiner::Subspace => Combiner::Subspace,
            layout::Combiner::Projection => Combiner::Projection,
            layout::Combiner::None => Combiner::None,
        },
        asynchronous: saved.asynchronous,
        positive_weight: saved.positive_weight,
        class_weight: match saved.class_weight {
            layout::ClassWeight::Equal => ClassWeight::Equal,
            layout::ClassWeight::Balanced => ClassWeight::Balanced,
            layout::ClassWeight::Given(given) => {
                let pairs = given.into_iter().map(|(class, weight)| Ok((label(class)?, weight)));
                ClassWeight::Given(pairs.collect::<Result<_>>()?)
            }
        },
        shuffle: saved.shuffle,
        seed: saved.seed,
        classes: saved.classes.map(labels).transpose()?,
        validation: saved.validation,
        ..Settings::default()
    })
}

fn checkpoint(old: layout::Checkpoint) -> Result<Checkpoint> {
    let layout::Checkpoint { peak, start, length, bend, .. } = old;
    let winding_down = old.winding_down.map(|stop| stop == layout::Stop::Validation);
    let (best, best_weights) = old
        .best
        .map(|(pass, loss, weights, bias)| (SavedBest { pass, loss, bias }, weights))
        .unzip();
    let saved = Saved {
        temperature: None,
        max_loss_ratio: None,
        is_backfitting: false,
        fingerprint: old.fingerprint,
        schedule: Schedule { peak, start, length, decay: bend },
        winding_down,
        rows_before: old.rows_before,
        rows_done: old.rows_done,
        chunks_done: old.chunks_done,
        loss_sum: old.loss_sum,
        bias: old.bias,
        curvature: old.stiffness,
        l1_due: old.l1_due,
        best,
        l1_paid: old.l1_paid.into(),
        best_weights: best_weights.unwrap_or_default().into(),
        offset: 0.0,
        is_winsorised: false,
        is_warm: true,
        is_modified: false,
        is_sweeping: false,
    };
    saved.pack(Vec::new())
}
