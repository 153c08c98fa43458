//! The warnings that training can give.

use super::plan::Plan;
use super::setup::Setup;
use super::snapshot::State;
use crate::data::Label;
use crate::error::quoted;
use crate::features::Recipe;
use crate::model::Stop;
use crate::objective::{Targets, Task};
use crate::warning::Warning;

pub const NOT_CONVERGED: &str = "NOT_CONVERGED";
pub const OUTLIERS: &str = "OUTLIERS";
const NUMBERS_AS_CLASSES: &str = "NUMBERS_AS_CLASSES";
/// The codes that come from training, not from reading the data.
pub const OF_A_RUN: [&str; 3] = [NOT_CONVERGED, OUTLIERS, NUMBERS_AS_CLASSES];

/// Warns that a run missed its optimality gap, unless it was not aiming at the optimum.
pub fn ended_short(setup: &Setup, state: &State) -> Option<Warning> {
    let passes = state.history.len();
    let wanted = setup.settings.gap();
    if state.stop? == Stop::Validation || passes == 0 || !setup.has_goal() {
        return None;
    }
    let distance = match state.gap {
        Some(gap) => {
            format!("about {gap:.1e} of the objective above its optimum, and gap is {wanted:e}")
        }
        None => "without measuring how near the optimum it was".into(),
    };
    let mend = match &state.solver {
        None => "leave passes on 'auto' to reach it",
        Some(_) if state.stop == Some(Stop::Passes) => {
            "raise l2, or go on with this model as initial"
        }
        Some(_) => {
            "float32 cannot resolve it further, so raise gap or l2, or mend any extreme values"
        }
    };
    let plural = if passes == 1 { "" } else { "es" };
    Some(Warning::new(
        NOT_CONVERGED,
        format!("training ended after {passes} pass{plural}, {distance}: {mend}"),
    ))
}

pub fn read_once() -> Warning {
    let message = "the rows could be read only once, so training ended after one pass, short of the optimum: \
                   give a source that can be opened again, or a larger memoryBudget";
    Warning::new(NOT_CONVERGED, message.into())
}

/// Warns about the features listed in `outliers`, if any.
pub fn outliers(outliers: &[usize], recipe: &Recipe) -> Option<Warning> {
    let (first, others) = outliers.split_first()?;
    let name = recipe.columns().and_then(|recipe| recipe.term_name(*first));
    let subject = name.as_deref().map_or_else(|| format!("feature {first}"), quoted);
    let subject = match others.len() {
        0 => format!("{subject} has"),
        count => format!("{subject} and {count} more have"),
    };
    let message = format!(
        "{subject} a few values far beyond the others, and one such row can outweigh the rest: \
         mend them if they are mistakes, or else take logarithms"
    );
    Some(Warning { column: name, ..Warning::new(OUTLIERS, message) })
}

/// Warns if numeric classes look like a regression target, unless the user listed them as classes.
pub fn numbers_as_classes(targets: &Targets, plan: &Plan) -> Option<Warning> {
    let numbers = targets.classes.iter().filter_map(|class| match class {
        Label::Number(number) => Some(*number),
        _ => None,
    });
    let (numbers, is_meant): (Vec<f64>, _) =
        (numbers.collect(), plan.settings.classes.is_some() || plan.initial.is_some());
    let count = numbers.len();
    let span = numbers.last()? - numbers.first()?;
    let are_codes = numbers.iter().all(|number| number.fract() == 0.0) && span < 3.0 * count as f64;
    let message = format!(
        "the label's {count} different numbers were taken as classes: to predict a number pass loss: 'squared', or else list them in the classes option"
    );
    (targets.task == Task::Classes && count > 2 && !are_codes && !is_meant)
        .then(|| Warning::new(NUMBERS_AS_CLASSES, message))
}
