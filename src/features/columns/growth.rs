//! Grows a recipe's vocabularies with the new words and categories of a batch.

use super::encoder::Encoder;
use super::encoding::Source;
use super::text::terms_in;
use super::{Basis, Category, ColumnRecipe, Encode, Encoding, List, LooseKeys, Text, Vocabulary};
use crate::data::Table;
use crate::data::privacy::alias_bits;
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
    fn category(&self) -> Option<&Category> {
        match self {
            Self::Category(category) | Self::List(List { tags: category }) => Some(category),
            _ => None,
        }
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        match self {
            Self::Text(text) => Some(&text.vocabulary),
            _ => self.category().map(|category| &category.vocabulary),
        }
    }

    /// The ids of the `found` terms that have no feature yet.
    fn lacking(&self, found: &Vocabulary) -> Vec<usize> {
        let lacks = |&id: &usize| {
            let term = found.name(id);
            match (self.category(), self.vocabulary()) {
                (Some(category), _) => !term.is_empty() && category.known(&term).is_none(),
                (_, known) => known
                    .is_some_and(|known| known.terms.find(&term).or(known.hidden(&term)).is_none()),
            }
        };
        (0..found.terms.len()).filter(lacks).collect()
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
        let table = &*table.without(&self.missing)?;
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
            let source = Source { table, at };
            let bits =
                if known.alias_bits > 0 { known.alias_bits } else { alias_bits(known.terms.len()) };
            let (found, rows) = if is_text {
                let parsed =
                    memory::collected(batches.iter().map(|batch| &batch.texts[texts - 1]))?;
                terms_in(&parsed, source, bits, work).await?
            } else {
                let sources =
                    if encoding.kind().is_array() { source.items()? } else { vec![source] };
                (Category::fit_on(&sources, false, Some(bits))?.vocabulary, Vec::new())
            };
            let count = encoding.lacking(&found).len();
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
        let (vocabulary, mut frequencies) = match encoding {
            Encoding::Category(own) | Encoding::List(List { tags: own }) => {
                (&mut own.vocabulary, None)
            }
            Encoding::Text(Text { vocabulary, rows_with, rows, .. }) => {
                (vocabulary, (!rows_with.is_empty()).then_some((rows_with, *rows)))
            }
            _ => return Ok(()),
        };
        vocabulary.alias_bits = found.alias_bits;
        for id in old.lacking(found) {
            vocabulary.add(found.terms.get(id), &found.name(id))?;
            if let Some((rows_with, most)) = &mut frequencies {
                memory::push(rows_with, rows[id].min(*most))?;
            }
        }
        let (Encoding::Category(new) | Encoding::List(List { tags: new }), Some(old)) =
            (encoding, old.category())
        else {
            return Ok(());
        };
        if new.loose_keys.is_some() {
            new.loose_keys = Some(LooseKeys::of(&new.vocabulary.terms)?);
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
