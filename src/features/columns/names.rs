//! Display names of features.

use super::{ColumnPlace, ColumnRecipe, Cross, Encode, Encoding, Input};
use crate::data::Table;
use crate::error::Result;
use crate::memory;

impl ColumnPlace {
    pub fn title(&self) -> String {
        match self.name.as_str() {
            "" => format!("column {}", self.position),
            name => name.to_owned(),
        }
    }
}

impl Input {
    pub fn title(&self) -> String {
        self.place.title()
    }
}

/// The input or cross that a feature belongs to, and its index within it.
enum Owner<'a> {
    Input(&'a Input, usize),
    Cross(&'a Cross, usize),
}

impl ColumnRecipe {
    fn owner(&self, mut feature: usize) -> Option<Owner<'_>> {
        let mut holds = |count| feature.checked_sub(count).map(|rest| feature = rest).is_none();
        if let Some(input) = self.inputs.iter().find(|input| holds(input.encoding.features())) {
            return Some(Owner::Input(input, feature));
        }
        let cross = self.crosses.iter().find(|cross| holds(cross.features()))?;
        Some(Owner::Cross(cross, feature))
    }

    fn name_in(&self, owner: Owner) -> String {
        match owner {
            Owner::Input(input, at) => match &input.encoding {
                Encoding::Text(text) if self.inputs.len() == 1 => text.vocabulary.name(at),
                encoding => encoding.name(&input.title(), at),
            },
            Owner::Cross(Cross([a, b]), at) => {
                let [a, b] =
                    [(a, at / b.basis.size()), (b, at % b.basis.size())].map(|(side, at)| {
                        let input = &self.inputs[side.input];
                        side.basis.name(&input.title(), &input.encoding, at)
                    });
                format!("{a} × {b}")
            }
        }
    }

    pub fn feature_name(&self, feature: usize) -> Option<String> {
        self.owner(feature).map(|owner| self.name_in(owner))
    }

    /// Every feature's name, each followed by a line feed.
    pub fn feature_names(&self) -> Result<String> {
        let inputs = self.inputs.iter().flat_map(|input| {
            (0..input.encoding.features()).map(move |at| Owner::Input(input, at))
        });
        let crosses = self
            .crosses
            .iter()
            .flat_map(|cross| (0..cross.features()).map(move |at| Owner::Cross(cross, at)));
        let mut names = String::new();
        for owner in inputs.chain(crosses) {
            memory::extend_text(&mut names, &(self.name_in(owner).replace('\n', " ") + "\n"))?;
        }
        Ok(names)
    }

    /// As in `hour × weekday`.
    pub fn cross_name(&self, cross: &Cross) -> String {
        let [a, b] =
            cross.0.each_ref().map(|side| side.basis.title(&self.inputs[side.input].title()));
        format!("{a} × {b}")
    }

    /// The column or the cross that a feature belongs to.
    pub fn term_name(&self, feature: usize) -> Option<String> {
        Some(match self.owner(feature)? {
            Owner::Cross(cross, _) => self.cross_name(cross),
            Owner::Input(input, _) => input.title(),
        })
    }

    /// The word, the column or the cross that a feature counts towards in an explanation.
    pub fn reason_name(&self, feature: usize) -> Option<String> {
        match self.owner(feature)? {
            Owner::Input(input, at) if input.text().is_some() => {
                Some(self.name_in(Owner::Input(input, at)))
            }
            _ => self.term_name(feature),
        }
    }

    /// The names that a row's own words give to hidden and hashed features, sorted by feature.
    pub fn names_in_row(
        &self,
        table: &Table,
        columns: &[Option<usize>],
        row: usize,
    ) -> Result<Vec<(usize, String)>> {
        let mut names = Vec::new();
        for ((input, &column), block) in self.inputs.iter().zip(columns).zip(self.blocks()) {
            let (Some(text), Some(at)) = (input.text(), column) else { continue };
            for (feature, term) in text.unlisted_terms(&table.columns[at].cell(row))? {
                let name = if self.inputs.len() == 1 {
                    term
                } else {
                    format!("{}: {term}", input.title())
                };
                memory::push(&mut names, (block.start + feature, name))?;
            }
        }
        names.sort_unstable();
        names.dedup_by_key(|&mut (feature, _)| feature);
        Ok(names)
    }
}
