//! A column's dictionary codes, one per row, in pages of the narrowest type. 0 is an empty cell.

use std::ops::Range;

use crate::error::Result;
use crate::memory;

const PAGE_ROWS: usize = 1 << 12;

#[derive(Debug, PartialEq)]
enum Page {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
    /// The row within the page, and the code, of each cell that is not empty.
    Sparse(Vec<[u32; 2]>),
}

impl Page {
    fn of(filled: &[[u32; 2]], rows: usize) -> Result<Self> {
        fn spread<T: bytemuck::Zeroable>(
            filled: &[[u32; 2]],
            rows: usize,
            narrow: impl Fn(u32) -> T,
        ) -> Result<Vec<T>> {
            let mut codes = memory::zeroed(rows)?;
            filled.iter().for_each(|&[row, code]| codes[row as usize] = narrow(code));
            Ok(codes)
        }
        Ok(match filled.iter().fold(0, |bits, &[_, code]| bits | code) {
            _ if 8 * filled.len() < rows => Self::Sparse(memory::copied(filled)?),
            0..=0xff => Self::Bytes(spread(filled, rows, |code| code as u8)?),
            0x100..=0xffff => Self::Shorts(spread(filled, rows, |code| code as u16)?),
            _ => Self::Words(spread(filled, rows, |code| code)?),
        })
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Bytes(codes) => codes.len(),
            Self::Shorts(codes) => 2 * codes.len(),
            Self::Words(codes) => 4 * codes.len(),
            Self::Sparse(filled) => 8 * filled.len(),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Codes {
    pages: Vec<Page>,
    pub rows: usize,
    /// The count of non-empty cells.
    pub filled: usize,
    pub bytes: usize,
}

impl Codes {
    pub fn get(&self, row: usize) -> usize {
        let at = row % PAGE_ROWS;
        match &self.pages[row / PAGE_ROWS] {
            Page::Bytes(codes) => codes[at].into(),
            Page::Shorts(codes) => codes[at].into(),
            Page::Words(codes) => codes[at] as usize,
            Page::Sparse(filled) => filled
                .binary_search_by_key(&at, |&[row, _]| row as usize)
                .map_or(0, |found| filled[found][1] as usize),
        }
    }

    /// Appends `[row, code]` for each of `rows`, leaving out empty cells if `skips_empty`.
    pub fn read(&self, rows: Range<usize>, skips_empty: bool, into: &mut Vec<[u32; 2]>) {
        for page in rows.start / PAGE_ROWS..rows.end.div_ceil(PAGE_ROWS) {
            let first = page * PAGE_ROWS;
            let span = rows.start.max(first) - first..rows.end.min(first + PAGE_ROWS) - first;
            let numbers = (first + span.start) as u32..(first + span.end) as u32;
            let before = into.len();
            match &self.pages[page] {
                Page::Bytes(codes) => {
                    into.extend(numbers.zip(&codes[span]).map(|(row, &code)| [row, code.into()]));
                }
                Page::Shorts(codes) => {
                    into.extend(numbers.zip(&codes[span]).map(|(row, &code)| [row, code.into()]));
                }
                Page::Words(codes) => {
                    into.extend(numbers.zip(&codes[span]).map(|(row, &code)| [row, code]));
                }
                Page::Sparse(filled) => {
                    let place = |at| filled.partition_point(|&[row, _]| (row as usize) < at);
                    let filled = &filled[place(span.start)..place(span.end)];
                    if skips_empty {
                        into.extend(filled.iter().map(|&[row, code]| [first as u32 + row, code]));
                    } else {
                        into.extend(numbers.map(|row| [row, 0]));
                        for &[row, code] in filled {
                            into[before + row as usize - span.start][1] = code;
                        }
                    }
                    continue;
                }
            }
            if skips_empty && self.filled < self.rows {
                let mut kept = before;
                for at in before..into.len() {
                    into[kept] = into[at];
                    kept += usize::from(into[at][1] != 0);
                }
                into.truncate(kept);
            }
        }
    }

    /// Calls `visit(row, code)` for each of `rows`, leaving out empty cells if `skips_empty`.
    #[inline]
    pub fn each(&self, rows: Range<usize>, skips_empty: bool, mut visit: impl FnMut(usize, usize)) {
        let mut cells = Vec::new();
        for start in rows.clone().step_by(PAGE_ROWS) {
            cells.clear();
            self.read(start..rows.end.min(start + PAGE_ROWS), skips_empty, &mut cells);
            for &[row, code] in &cells {
                visit(row as usize, code as usize);
            }
        }
    }
}

#[derive(Default)]
pub struct CodesBuilder {
    sealed: Codes,
    open: Vec<[u32; 2]>,
}

impl CodesBuilder {
    /// Rows must ascend. Skipped rows are empty.
    #[inline]
    pub fn set(&mut self, row: usize, code: u32) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        while row >= self.sealed.rows + PAGE_ROWS {
            self.seal(PAGE_ROWS)?;
        }
        memory::push(&mut self.open, [(row % PAGE_ROWS) as u32, code])
    }

    fn seal(&mut self, rows: usize) -> Result<()> {
        let page = Page::of(&self.open, rows)?;
        let codes = &mut self.sealed;
        codes.rows += rows;
        codes.filled += self.open.len();
        codes.bytes += page.bytes();
        self.open.clear();
        memory::push(&mut codes.pages, page)
    }

    pub fn filled(&self) -> usize {
        self.sealed.filled + self.open.len()
    }

    pub fn finish(mut self, rows: usize) -> Result<Codes> {
        while self.sealed.rows < rows {
            self.seal(PAGE_ROWS.min(rows - self.sealed.rows))?;
        }
        Ok(self.sealed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn codes_come_back_from_every_kind_of_page() {
        let mut random = Random::new(1);
        let pages = [(200, 1), (1, 1), (60_000, 2), (1 << 20, 1), (300, 50), (9, 1)];
        let mut all = Vec::new();
        for (most, one_in) in pages {
            let mut code = || random.below(most) * usize::from(random.below(one_in) == 0);
            all.extend((0..PAGE_ROWS).map(|_| code()));
        }
        all.truncate(all.len() - 7);
        let mut builder = CodesBuilder::default();
        all.iter().enumerate().for_each(|(row, &code)| builder.set(row, code as u32).unwrap());
        let codes = builder.finish(all.len()).unwrap();
        assert!((0..all.len()).all(|row| codes.get(row) == all[row]));
        for round in 0..60 {
            let start = random.below(all.len());
            let skips_empty = round % 2 == 0;
            let rows = start..start + random.below(all.len() - start + 1);
            let mut seen = Vec::new();
            codes.each(rows.clone(), skips_empty, |row, code| seen.push((row, code)));
            let expected = rows.map(|row| (row, all[row])).filter(|c| !skips_empty || c.1 != 0);
            assert!(seen.into_iter().eq(expected));
        }
    }
}
