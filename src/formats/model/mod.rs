//! The saved model. `docs/model-format.md` describes it; a released version never changes.

mod arrays;
mod budget;
mod head;
mod json;
mod recipe;
mod sections;
mod training;
mod v1;

use serde::Serialize;

use crate::error::Result;
use crate::model::{Checkpoint, Model};
use crate::{ensure, error, memory};
use arrays::{
    ShortRange, read_floats, read_profile, read_short, read_summary, read_weights, write_floats,
    write_listed, write_profile, write_short, write_summary,
};
pub use budget::{with_terms_chosen, within_budget};
use head::Head;
pub use json::{read_model_json, write_model_json};
pub use recipe::SavedRecipe;
use sections::{Sections, damaged, parse, write_json, write_section};
use training::SavedTraining;

const MAGIC: &[u8; 6] = b"SYMSGD";
const VERSION: u16 = 3;
/// Fewer short weights than this do not repay a section.
const MIN_SHORT_WEIGHTS: usize = 16;

/// How large a saved model is, and where its bytes go.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeReport {
    weights: usize,
    non_zero_weights: usize,
    short_weights: usize,
    sparse: bool,
    bytes: usize,
    weight_bytes: usize,
    dense_bytes: usize,
    /// With the classes and the biases.
    recipe_bytes: usize,
}

pub fn write_model(model: &Model) -> Result<Vec<u8>> {
    Ok(write_and_measure(model)?.0)
}

pub fn write_and_measure(model: &Model) -> Result<(Vec<u8>, SizeReport)> {
    model.check()?;
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    write_json(&mut bytes, b"HEAD", &Head::of(model))?;
    write_json(&mut bytes, b"RCPE", &SavedRecipe::of(&model.recipe)?)?;
    write_section(&mut bytes, b"BIAS", |bytes| write_floats(bytes, &model.bias))?;
    let recipe_bytes = bytes.len();

    let weights = model.weights.len();
    let non_zero_weights = model.weights.iter().filter(|&&weight| weight != 0.0).count();
    let range = ShortRange::of(&model.weights);
    let short = model.weights.iter().filter(|&&weight| range.code(weight).is_some()).count();
    // A listed weight takes five bytes and a short one two, or a little more after a long gap.
    // Dense weights take four bytes each.
    let sparse = non_zero_weights - short / 5 * 3 < weights / 5 * 4;
    let short_weights = if sparse && short >= MIN_SHORT_WEIGHTS { short } else { 0 };
    let mut weight_bytes = match sparse {
        true => write_section(&mut bytes, b"SPRS", |bytes| {
            let is_long = |&weight: &f32| short_weights == 0 || range.code(weight).is_none();
            write_listed(bytes, &model.weights, |weight| Some(weight).filter(is_long))
        })?,
        false => write_section(&mut bytes, b"DENS", |bytes| write_floats(bytes, &model.weights))?,
    };
    if short_weights > 0 {
        weight_bytes +=
            write_section(&mut bytes, b"SHRT", |bytes| write_short(bytes, &model.weights, range))?;
    }
    if !model.summary.moments.is_empty() {
        write_section(&mut bytes, b"smry", |bytes| write_summary(bytes, &model.summary))?;
    }
    if let Some(training) = &model.training {
        write_json(&mut bytes, b"trng", &SavedTraining::of(training))?;
        write_section(&mut bytes, b"prof", |bytes| write_profile(bytes, &training.profile, model))?;
        if let Some(Checkpoint { state, arrays, solver }) = training.checkpoint.as_deref() {
            write_section(&mut bytes, b"ckpt", |bytes| memory::extend(bytes, state.as_bytes()))?;
            for array in arrays {
                write_section(&mut bytes, b"arry", |bytes| write_floats(bytes, array))?;
            }
            write_section(&mut bytes, b"solv", |bytes| memory::extend(bytes, solver))?;
        }
    }
    let checksum = crc32fast::hash(&bytes);
    memory::extend(&mut bytes, &checksum.to_le_bytes())?;
    let report = SizeReport {
        weights,
        non_zero_weights,
        short_weights,
        sparse,
        bytes: bytes.len(),
        weight_bytes,
        dense_bytes: 4 * weights,
        recipe_bytes,
    };
    Ok((bytes, report))
}

/// The version and the contents, once the magic and the checksum have been checked.
fn open(bytes: &[u8]) -> Result<(u16, &[u8])> {
    ensure!(
        bytes.starts_with(MAGIC),
        InvalidModel,
        "this is not a symsgd model: it does not start with \"SYMSGD\""
    );
    let intact = bytes
        .split_last_chunk()
        .filter(|(all, sum)| crc32fast::hash(all) == u32::from_le_bytes(**sum));
    let (version, contents) = intact
        .and_then(|(all, _)| all.get(MAGIC.len()..)?.split_first_chunk())
        .ok_or_else(|| {
            error!(InvalidModel, "the model is damaged or cut short: its checksum does not match")
        })?;
    Ok((u16::from_le_bytes(*version), contents))
}

pub fn read_model(bytes: &[u8]) -> Result<Model> {
    let model = match open(bytes)? {
        (1, contents) => v1::read(contents)?,
        (2..=VERSION, contents) => read_sections(contents)?,
        (version, _) => {
            return Err(error!(
                InvalidModel,
                "the model has format version {version} and this release reads versions 1 to {VERSION}: upgrade symsgd"
            ));
        }
    };
    model.check()?;
    Ok(model)
}

fn read_sections(contents: &[u8]) -> Result<Model> {
    let sections =
        Sections::split(contents, &[b"HEAD", b"RCPE", b"BIAS", b"DENS", b"SPRS", b"SHRT"])?;
    let head: Head = parse(sections.needed(b"HEAD")?)?;
    let recipe = parse::<SavedRecipe>(sections.needed(b"RCPE")?)?.restore()?;
    let mut model = head.restore(recipe, read_floats(sections.needed(b"BIAS")?)?, |count| {
        match sections.find(b"SPRS") {
            Some(listed) => {
                let mut weights = read_weights(listed, count)?;
                sections.find(b"SHRT").map_or(Ok(()), |short| read_short(short, &mut weights))?;
                Ok(weights)
            }
            None => read_floats(sections.needed(b"DENS")?),
        }
    })?;
    if let Some(summary) = sections.find(b"smry") {
        model.summary = read_summary(summary)?.into();
    }
    if let Some(training) = sections.find(b"trng") {
        let mut training = parse::<SavedTraining>(training)?.restore(&model);
        // Format 2 saved the loss's option only in the training settings.
        model.loss_option = training.settings.loss_option();
        training.profile = read_profile(sections.needed(b"prof")?, &model)?;
        if let Some(state) = sections.find(b"ckpt") {
            let state = String::from_utf8(memory::copied(state)?).map_err(|_| damaged())?;
            let arrays = sections.all(b"arry").map(|array| Ok(read_floats(array)?.into()));
            let solver = memory::copied(sections.find(b"solv").unwrap_or_default())?;
            training.checkpoint =
                Some(Checkpoint { state, arrays: arrays.collect::<Result<_>>()?, solver }.into());
        }
        model.training = Some(training.into());
    }
    Ok(model)
}
