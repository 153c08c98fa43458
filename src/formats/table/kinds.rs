//! Infers each column's kind from its cells, unless the options declare it.
//!
//! A "filler" is a word that stands for a missing number or date, such as `unknown`.

use super::names::Name;
use super::survey::{CellSurvey, CellTally};
use super::{TableOptions, arrays, identifiers};
use crate::data::cells::{filler, unit_of};
use crate::data::privacy::{MIN_READABLE_ROWS, hidden_filler, is_alias};
use crate::data::{Column, ColumnIndex, ColumnPair, Decimal, Kind, Naming, Table, Terms, dates};
use crate::error::{Result, quoted};
use crate::features::word_count;
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, error};

const SAMPLE_CELLS: usize = 500;
/// So few values are categories, even if each has parts.
const MAX_WHOLES: usize = 16;
/// More distinct words than this are values, not fillers.
const MAX_FILLERS: usize = 4;
/// Among this many distinct numbers, any word is a filler. Among fewer, as in "2, 4, more", it is a
/// category unless it is one of `USUAL_FILLERS`.
const MANY_NUMBERS: usize = 8;
const USUAL_FILLERS: [&str; 18] = [
    "-",
    "--",
    "---",
    "–",
    "—",
    ".",
    "..",
    "unknown",
    "missing",
    "none",
    "n.a.",
    "tbd",
    "#value!",
    "#div/0!",
    "inf",
    "-inf",
    "infinity",
    "-infinity",
];

/// What the options say of the columns.
pub struct Declared {
    pub kinds: Vec<Option<Kind>>,
    /// Whether the label is to be kept as it is spelled.
    pub as_spelled: bool,
    curved: Vec<usize>,
    crosses: Vec<ColumnPair>,
}

impl Declared {
    pub fn of(table: &Table, options: &TableOptions) -> Result<Self> {
        let index = ColumnIndex::new(table)?;
        let width = table.columns.len();
        let mut kinds = vec![None; width];
        let mut as_spelled = false;
        let mut curved = Vec::new();
        let mut crosses = Vec::new();
        if width == 0 {
            return Ok(Self { kinds, as_spelled, curved, crosses });
        }
        for (key, kind) in &options.kinds {
            let nested = !matches!(kind, Kind::Label | Kind::Weight | Kind::Exposure);
            for at in index.resolve(table, key, &kind.option(), nested)? {
                kinds[at] = Some(match (kinds[at].unwrap_or(*kind), *kind) {
                    (Kind::Label, Kind::Categorical) | (Kind::Categorical, Kind::Label) => {
                        as_spelled = true;
                        Kind::Label
                    }
                    (before, now) => {
                        let title = table.title(at);
                        let a = before.name();
                        let b = now.name();
                        ensure!(before == now, InvalidOption, "{title} cannot be both {a} and {b}");
                        now
                    }
                });
            }
        }
        if !kinds.contains(&Some(Kind::Label)) {
            let (name, position) = options.likely_label.clone().unwrap_or(("label".into(), 0));
            let first = (table.is_file && width > position.max(1)).then_some(position);
            let label = if table.naming == Naming::None { first } else { index.find(&name)? };
            if let Some(at) =
                label.filter(|&at| matches!(kinds[at], None | Some(Kind::Categorical)))
            {
                as_spelled = kinds[at].replace(Kind::Label).is_some();
            }
        }
        for key in &options.curved {
            curved.extend(index.resolve(table, key, "curved", true)?);
        }
        for (a, b) in &options.cross {
            let column = |key| index.resolve(table, key, "cross", false).map(|found| found[0]);
            crosses.push(ColumnPair::asked(column(a)?, column(b)?));
        }
        Ok(Self { kinds, as_spelled, curved, crosses })
    }

    /// Marks the curves and crosses, once the kinds are known.
    pub fn apply(&self, table: &mut Table) -> Result<()> {
        for &at in &self.curved {
            let title = table.title(at);
            let kind = table.columns[at].kind;
            ensure!(
                kind == Kind::Numeric || table.rows() == 0,
                InvalidOption,
                "curved takes columns of numbers, and the kind of {title} is {}",
                kind.name()
            );
            table.columns[at].is_curved = true;
        }
        table.crosses = self.crosses.clone();
        Ok(())
    }
}

/// Whether `some` is at least 90% of `all`, or all but one. The rest are typos, which are reported
/// as errors and do not change the column's kind.
pub fn is_mostly(some: usize, all: usize) -> bool {
    let others = all - some;
    some > others && (others <= 1 || 10 * others <= all)
}

/// The distinct values that pass `is_filler`, and their row count; `None` if there are too many.
fn fillers_in(
    column: &Column,
    survey: &CellSurvey,
    is_filler: impl Fn(usize) -> bool,
) -> Option<(Vec<String>, usize)> {
    let mut found: Vec<(String, u32)> = Vec::new();
    for code in survey.present(column).filter(|&code| is_filler(code)) {
        let word = filler(&column.values.text(code));
        match found.iter().position(|(known, _)| *known == word) {
            Some(at) => found[at].1 += survey.counts[code],
            None if found.len() == MAX_FILLERS => return None,
            None => found.push((word, survey.counts[code])),
        }
    }
    let rows = found.iter().map(|&(_, rows)| rows as usize).sum();
    let saved = |(word, rows): (String, u32)| {
        let is_readable = rows >= MIN_READABLE_ROWS || USUAL_FILLERS.contains(&word.as_str());
        if is_readable { word } else { hidden_filler(&word) }
    };
    Some((found.into_iter().map(saved).collect(), rows))
}

/// The fillers of a column of numbers; `None` for any other column.
pub fn fillers_among_numbers(column: &Column, survey: &CellSurvey) -> Option<Vec<String>> {
    let CellTally { present, numbers, .. } = survey.tally;
    if numbers == 0 || numbers == present {
        return (numbers > 0).then(Vec::new);
    }
    // A cell with a digit is a malformed number.
    let is_word = |code: usize| {
        let cell = filler(&column.values.text(code));
        let is_slip = cell.contains(|c: char| c.is_ascii_digit());
        USUAL_FILLERS.contains(&&*cell) || (!is_slip && word_count(&cell) <= 3)
    };
    let is_number = |&code: &usize| column.number(code).is_some();
    let sample = survey.present(column).take(SAMPLE_CELLS);
    let distinct = sample.clone().filter(is_number).count();
    // Skips the full scan for a column of codes, of which a few happen to be all digits.
    let is_possible = sample.filter(|code| !is_number(code)).count() <= distinct + 3 * MAX_FILLERS;
    let is_sound = |(fillers, _): &(Vec<String>, usize)| {
        distinct >= MANY_NUMBERS
            || (distinct >= 2 && fillers.iter().all(|word| USUAL_FILLERS.contains(&word.as_str())))
    };
    let found =
        is_possible.then(|| fillers_in(column, survey, |code| !is_number(&code) && is_word(code)));
    let (fillers, rows) = found.flatten().filter(is_sound).unwrap_or_default();
    is_mostly(numbers, present - rows.min(present - numbers)).then_some(fillers)
}

/// The fillers of a date column; `None` for any other. They may have digits, as 0000-00-00 does.
fn fillers_among_dates(
    column: &Column,
    survey: &CellSurvey,
    is_declared: bool,
) -> Option<Vec<String>> {
    let CellTally { present, dates, numbers, .. } = survey.tally;
    // Numbers are dates only where the name says so too.
    let is_counted = || {
        let is_date = |code| column.number(code).and_then(dates::of_number).is_some();
        numbers == present
            && Name::of(&column.name).is_date()
            && survey.present(column).all(is_date)
    };
    if dates == present || is_counted() {
        // A column with few other times is about those years.
        let far = fillers_in(column, survey, |code| column.is_far_time(code));
        return Some(far.filter(|&(_, rows)| 2 * rows < present).unwrap_or_default().0);
    }
    if !is_declared && 2 * dates <= present {
        return None;
    }
    // A cell that has a digit and occurs only once is a malformed date.
    let is_filler = |code: usize| {
        let has_digit = column.values.text(code).contains(|c: char| c.is_ascii_digit());
        (!has_digit || survey.counts[code] > 1) && column.times(code).is_none()
    };
    let (fillers, rows) = fillers_in(column, survey, is_filler).unwrap_or_default();
    (is_declared || is_mostly(dates, present - rows)).then_some(fillers)
}

/// A column's kind and fillers, and the code and text of each warning about it.
#[derive(Default)]
struct Verdict {
    kind: Kind,
    fillers: Vec<String>,
    warnings: Vec<(&'static str, String)>,
}

fn judge(
    column: &Column,
    survey: &CellSurvey,
    declared: Option<Kind>,
    is_alone: bool,
) -> Result<Verdict> {
    if column.types.index && declared.is_none() && !is_alone {
        let rest = "is pandas' index, so it is left out. If it is a feature, list the column in numeric, date or categorical";
        let is_named = !column.name.starts_with("__index_level_");
        let warnings = Vec::from_iter(is_named.then(|| ("ID_COLUMN", rest.into())));
        return Ok(Verdict { kind: Kind::Id, fillers: Vec::new(), warnings });
    }
    let may_be = |kind: Kind| declared.is_none_or(|declared| declared == kind);
    let dates = may_be(Kind::Date).then(|| fillers_among_dates(column, survey, declared.is_some()));
    let (kind, fillers) = match dates.flatten() {
        Some(fillers) => (Kind::Date, fillers),
        None => {
            match may_be(Kind::Numeric).then(|| fillers_among_numbers(column, survey)).flatten() {
                Some(_) if declared.is_none() && identifiers::holds_codes(column, survey) => {
                    (Kind::Categorical, Vec::new())
                }
                Some(fillers) => (Kind::Numeric, fillers),
                None => (
                    declared.map_or_else(|| kind_of_words(column, survey, is_alone), Ok)?,
                    Vec::new(),
                ),
            }
        }
    };
    // JavaScript's Arrow libraries make a dictionary of any strings, so those that seldom repeat stay text.
    let repeats = 2 * column.values.count() <= survey.tally.present;
    if column.types.categories
        && declared.is_none()
        && (kind == Kind::Numeric || (kind == Kind::Text && repeats))
    {
        return judge(column, survey, Some(Kind::Categorical), is_alone);
    }
    let mut verdict = Verdict { kind, fillers, warnings: Vec::new() };
    if declared.is_none()
        && !is_alone
        && let Some(reason) = identifiers::reason(column, survey, kind)?
    {
        let option =
            if survey.tally.numbers == survey.tally.present { Kind::Numeric } else { kind }
                .option();
        let rest =
            format!("{reason}, so it is left out. If it is a feature, list the column in {option}");
        return Ok(Verdict {
            kind: Kind::Id,
            fillers: Vec::new(),
            warnings: vec![("ID_COLUMN", rest)],
        });
    }
    verdict.doubt(column, &survey.tally, declared.is_some());
    Ok(verdict)
}

impl Verdict {
    fn doubt(&mut self, column: &Column, tally: &CellTally, is_declared: bool) {
        if !self.fillers.is_empty() {
            let (rare, mut words): (Vec<_>, Vec<_>) =
                self.fillers.iter().cloned().partition(|word| is_alias(word));
            words.iter_mut().for_each(|word| *word = quoted(&*word));
            words.extend(rare.first().map(|_| "a rare word".into()));
            let what = if self.kind == Kind::Date { "dates" } else { "numbers" };
            let mend = "If that is wrong, list the column in categorical";
            let rest = format!(
                "holds {what}, and {} is taken for a missing one. {mend}",
                words.join(" or ")
            );
            self.warnings.push(("FILLERS", rest));
        }
        if self.kind == Kind::Categorical
            && !is_declared
            && !column.types.categories
            && tally.numbers == tally.present
        {
            let rest = "holds codes, which are read as categories. If they are quantities, list the column in numeric";
            self.warnings.push(("CODE_COLUMN", rest.into()));
        }
        if self.kind == Kind::Date && tally.ambiguous_date.is_some() && column.day_first.is_none() {
            let rest = "has dates whose day and month could be either way round: pass dayFirst: true or false";
            self.warnings.push(("AMBIGUOUS_DATE", rest.into()));
        }
    }
}

pub async fn infer(
    table: &mut Table,
    surveys: &[CellSurvey],
    declared: &[Option<Kind>],
    work: &Work,
) -> Result<()> {
    const MAX_WARNINGS: usize = 100;
    let has_header = matches!(table.naming, Naming::Header | Naming::LikelyHeader);
    let is_alone = declared.iter().filter(|kind| kind.is_none_or(Kind::is_feature)).count() == 1;
    let mut verdicts: Vec<_> = declared.iter().map(|_| Ok(Verdict::default())).collect();
    work.each_paced(&mut verdicts, |at, verdict| {
        let column = &table.columns[at];
        let survey = &surveys[at];
        // A column that the header does not name is row numbers, as pandas and R write them.
        let is_blank = survey.tally.present == 0 || (has_header && column.name.is_empty());
        if declared[at].is_some() || !is_blank {
            let kind =
                declared[at].map(|kind| if kind == Kind::Vector { Kind::Numeric } else { kind });
            *verdict = judge(column, survey, kind, is_alone);
        }
    })
    .await?;
    let mut doubts = Vec::new();
    for ((column, verdict), (survey, declared)) in
        table.columns.iter_mut().zip(verdicts).zip(surveys.iter().zip(declared))
    {
        let Verdict { kind, fillers, warnings } = verdict?;
        column.kind = kind;
        column.fillers = fillers;
        column.unit = survey
            .tally
            .amount
            .and_then(|code| unit_of(&column.values.text(code)).map(str::to_owned));
        column.is_personal = Name::of(&column.name).is_personal();
        column.is_undecided = declared.is_none() && survey.tally.present == 0;
        doubts.push(warnings);
    }
    arrays::mark(table, declared)?;
    for (at, doubts) in doubts.iter().enumerate() {
        if !table.columns[at].kind.is_array() && table.columns[at].kind != Kind::Item {
            let warnings: Vec<_> =
                doubts.iter().map(|(code, rest)| table.warning(at, code, rest)).collect();
            table.warnings.extend(warnings);
        }
    }
    if let Some(more) = table.warnings.len().checked_sub(MAX_WARNINGS).filter(|&more| more > 0) {
        table.warnings.truncate(MAX_WARNINGS);
        let message = format!("there are {more} more warnings about columns");
        table.warnings.push(Warning::new("MORE_WARNINGS", message));
    }
    let index = ColumnIndex::new(table)?;
    let mut used = table.columns.iter().filter(|c| c.kind != Kind::Ignored && !c.name.is_empty());
    used.try_for_each(|column| index.find(&column.name).map(drop))
}

/// Whether a cell is a number with a unit, such as `3 kg`.
fn has_unit(cell: &str) -> bool {
    cell.rsplit_once([' ', '\u{a0}']).is_some_and(|(number, unit)| {
        unit.len() <= 4 && Decimal::Point.parse(number).or(Decimal::Comma.parse(number)).is_some()
    })
}

#[inline(never)]
fn kind_of_words(column: &Column, survey: &CellSurvey, is_alone: bool) -> Result<Kind> {
    let step = survey.tally.present.div_ceil(SAMPLE_CELLS);
    let mut sample = Vec::new();
    if survey.tally.present == column.codes.rows {
        sample.extend((0..column.codes.rows).step_by(step.max(1)).map(|row| column.codes.get(row)));
    } else {
        let mut wait = 0;
        let has_gaps = survey.tally.present < column.codes.filled;
        column.codes.each(0..column.codes.rows, true, |_, code| {
            if !(has_gaps && column.values.is_missing(code)) {
                sample.extend((wait == 0).then_some(code));
                wait = if wait == 0 { step - 1 } else { wait - 1 };
            }
        });
    }
    let mut distinct = Terms::default();
    let cells = sample.len();
    let mut words = 0;
    let mut parts = 0;
    let mut amounts = 0;
    for cell in sample.into_iter().map(|code| column.values.text(code)) {
        let start = cell.char_indices().nth(100).map_or(&*cell, |(end, _)| &cell[..end]);
        distinct.add(start)?;
        words += word_count(start);
        parts += start.split(['/', '|', ',', ';']).count();
        amounts += usize::from(has_unit(&cell));
    }
    let is_varied = 2 * distinct.len() > cells;
    // Such as URLs, paths and joined tags, whose parts repeat where the whole does not.
    let has_parts =
        2 * parts > 3 * cells && 5 * distinct.len() > cells && distinct.len() > MAX_WHOLES;
    Ok(if amounts == cells && is_varied {
        // Useless as categories. As numbers they raise an error that shows the unit.
        Kind::Numeric
    } else if has_parts || words >= 3 * cells || (2 * words > 3 * cells && (is_varied || is_alone))
    {
        Kind::Text
    } else {
        Kind::Categorical
    })
}

/// Refuses a spreadsheet's last row of totals, which would be learned as one huge outlier.
pub fn refuse_totals(table: &Table) -> Result<()> {
    let Some(last) = table.rows().checked_sub(1).filter(|&last| last > 1) else { return Ok(()) };
    let is_title = |column: &Column| {
        let cell = column.cell(last);
        let cell = cell.trim_end_matches(':');
        ["total", "totals", "sum", "grand total"].iter().any(|word| cell.eq_ignore_ascii_case(word))
    };
    let is_sum = |column: &Column| {
        let number = |row| column.number(column.codes.get(row));
        number(last).is_some_and(|total| {
            let sum: f64 = (0..last).filter_map(number).sum();
            (total - sum).abs() < 1e-3 * sum.abs()
        })
    };
    if table.columns.iter().any(is_title) && table.columns.iter().any(is_sum) {
        let error = error!(InvalidData, "this row holds the totals of the others: remove it");
        return Err(table.locate(last, error));
    }
    Ok(())
}
