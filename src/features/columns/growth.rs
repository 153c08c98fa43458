//! Grows a recipe's vocabularies with the new words and categories of a batch.

use super::encoder::Encoder;
use super::encoding::Source;
use super::text::terms_in;
use super::{Aliases, Basis, Category, ColumnRecipe, Encode, Encoding, Vocabulary};
use crate::data::Table;
use crate::error::Result;
use crate::memory;
use crate::work::Work;

/// `count` new features, inserted before the old feature `at`.
pub struct Insertion {
    pub at: usize,
    pub count: usize,
    /// Whether they shared the feature `at` until now, as rare categories do.
    pub is_split: bool,
}

impl Encoding {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        match self {
            Self::Category(category) => Some(&category.vocabulary),
            Self::Text(text) => Some(&text.vocabulary),
            _ => None,
        }
    }

    fn lacks(&self, term: &str) -> bool {
        match self {
            Self::Category(category) => !term.is_empty() && category.known(term).is_none(),
            _ => self.vocabulary().is_some_and(|known| known.terms.find(term).is_none()),
        }
    }
}

impl ColumnRecipe {
    /// The recipe with `table`'s new terms added, or `None` if there are none. Hashed columns never
    /// grow.
    pub async fn grown(
        &self,
        table: &Table,
        work: &Work,
    ) -> Result<Option<(Self, Vec<Insertion>)>> {
        let encoder = Encoder::new(self, table, self.columns_in(table)?, work).await?;
        let batches = encoder.batches(self, work).await?;
        let mut grown = None;
        let mut first = 0;
        let mut texts = 0;
        for (input, &column) in encoder.columns.iter().enumerate() {
            let encoding = &self.inputs[input].encoding;
            let start = first;
            let is_text = matches!(encoding, Encoding::Text(_));
            first += encoding.features();
            texts += usize::from(is_text);
            let listed = encoding.vocabulary().filter(|known| known.hash_bits == 0);
            let (Some(at), Some(known)) = (column, listed) else { continue };
            let (found, rows) = if is_text {
                let parsed =
                    memory::collected(batches.iter().map(|batch| &batch.texts[texts - 1]))?;
                terms_in(&parsed, table, work).await?
            } else {
                (Category::fit(Source { table, at })?.vocabulary, Vec::new())
            };
            let count = found.terms.iter().filter(|term| encoding.lacks(term)).count();
            if count > 0 {
                let (recipe, insertions) = match &mut grown {
                    Some(grown) => grown,
                    None => grown.insert((self.try_clone()?, Vec::new())),
                };
                recipe.extend(input, encoding, &found, &rows)?;
                let at = start + known.terms.len();
                memory::push(insertions, Insertion { at, count, is_split: at < first })?;
            }
        }
        Ok(grown)
    }

    fn try_clone(&self) -> Result<Self> {
        // Aliases can take as much memory again as the terms.
        let terms = self.inputs.iter().filter_map(|input| input.encoding.vocabulary());
        let bytes = terms.map(|it| 2 * it.terms.bytes() + it.examples.bytes() + 4 * it.features());
        memory::check_room(bytes.fold(self.bytes_without_terms(), usize::saturating_add))?;
        Ok(self.clone())
    }

    /// Adds the `found` terms that `old` lacks. For text, `rows` has their document frequencies.
    fn extend(
        &mut self,
        input: usize,
        old: &Encoding,
        found: &Vocabulary,
        rows: &[u32],
    ) -> Result<()> {
        let encoding = &mut self.inputs[input].encoding;
        for (id, term) in found.terms.iter().enumerate().filter(|(_, term)| old.lacks(term)) {
            match encoding {
                Encoding::Category(category) => drop(category.vocabulary.terms.add(term)?),
                Encoding::Text(text) => {
                    text.vocabulary.terms.add(term)?;
                    if !text.rows_with.is_empty() {
                        memory::push(&mut text.rows_with, rows[id].min(text.rows))?;
                    }
                }
                _ => {}
            }
        }
        let (Encoding::Category(new), Encoding::Category(old)) = (encoding, old) else {
            return Ok(());
        };
        if new.aliases.is_some() {
            new.aliases = Some(Aliases::of(&new.vocabulary.terms)?);
        }
        // The feature that rare categories share is the last, so it has moved.
        for factor in self.crosses.iter_mut().flat_map(|cross| &mut cross.0) {
            if let Basis::Levels(levels) = &mut factor.basis
                && factor.input == input
                && let Some(last) = levels.last_mut()
                && *last as usize == old.vocabulary.features()
            {
                *last = new.vocabulary.features() as u32;
            }
        }
        Ok(())
    }
}
