//! A column's dictionary codes, one per row, in pages of the narrowest type. 0 is an empty cell.

use std::ops::Range;

use crate::error::Result;
use crate::{memory, simd};

const PAGE_ROWS: usize = 1 << 12;

#[derive(Debug, PartialEq)]
enum Page {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
    /// The row within the page, and the code, of each cell that is not empty.
    Sparse(Vec<[u32; 2]>),
}

fn is_sparse(filled: usize, rows: usize) -> bool {
    8 * filled < rows
}

#[inline]
fn count_filled(codes: &[u32]) -> usize {
    codes.iter().map(|&code| usize::from(code != 0)).sum()
}

impl Page {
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
    /// How many rows have each code, if that has been kept.
    counts: Vec<u32>,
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

    /// How many rows have each of the first `codes` codes, which must be all that there are.
    pub fn counts(&self, codes: usize) -> Result<Vec<u32>> {
        if self.counts.len() == codes {
            return memory::copied(&self.counts);
        }
        let mut counts = memory::zeroed::<u32>(codes)?;
        for page in &self.pages {
            match page {
                Page::Bytes(all) => all.iter().for_each(|&code| counts[usize::from(code)] += 1),
                Page::Shorts(all) => all.iter().for_each(|&code| counts[usize::from(code)] += 1),
                Page::Words(all) => all.iter().for_each(|&code| counts[code as usize] += 1),
                Page::Sparse(filled) => {
                    filled.iter().for_each(|&[_, code]| counts[code as usize] += 1)
                }
            }
        }
        counts[0] = (self.rows - self.filled) as u32;
        Ok(counts)
    }

    /// Keeps what [`Self::counts`] has returned, since fitting and encoding ask for it often.
    pub fn keep_counts(&mut self, counts: Vec<u32>) {
        self.bytes += size_of_val(&counts[..]);
        self.counts = counts;
    }

    /// The codes of `rows`. It is fastest where they ascend.
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let mut selected = Self::default();
        let mut codes: Vec<u32> = Vec::new();
        for rows in rows.chunks(PAGE_ROWS) {
            codes.clear();
            let ascend = simd::rise_strictly(rows);
            let mut rest = rows;
            while let Some(&first) = rest.first() {
                let page = first as usize / PAGE_ROWS;
                let count = if ascend {
                    rest.partition_point(|&row| row as usize / PAGE_ROWS == page)
                } else {
                    1
                };
                let own = rest[..count].iter().map(|&row| row as usize);
                match &self.pages[page] {
                    Page::Bytes(all) => {
                        codes.extend(own.map(|row| u32::from(all[row % PAGE_ROWS])))
                    }
                    Page::Shorts(all) => {
                        codes.extend(own.map(|row| u32::from(all[row % PAGE_ROWS])))
                    }
                    Page::Words(all) => codes.extend(own.map(|row| all[row % PAGE_ROWS])),
                    Page::Sparse(_) => codes.extend(own.map(|row| self.get(row) as u32)),
                }
                rest = &rest[count..];
            }
            selected.push(&codes)?;
        }
        Ok(selected)
    }

    /// Adds a page that is given with a code for each of its rows.
    fn push(&mut self, codes: &[u32]) -> Result<()> {
        let filled = count_filled(codes);
        let page = match codes.iter().fold(0, |bits, code| bits | code) {
            _ if is_sparse(filled, codes.len()) => {
                let mut cells = memory::with_capacity(filled)?;
                cells.extend(
                    (0..).zip(codes).map(|(row, &code)| [row, code]).filter(|cell| cell[1] != 0),
                );
                Page::Sparse(cells)
            }
            0..=0xff => Page::Bytes(memory::collected(codes.iter().map(|&code| code as u8))?),
            0x100..=0xffff => {
                Page::Shorts(memory::collected(codes.iter().map(|&code| code as u16))?)
            }
            _ => Page::Words(memory::copied(codes)?),
        };
        self.add(page, codes.len(), filled)
    }

    fn add(&mut self, page: Page, rows: usize, filled: usize) -> Result<()> {
        self.rows += rows;
        self.filled += filled;
        self.bytes += page.bytes();
        memory::push(&mut self.pages, page)
    }
}

#[derive(Default)]
pub struct CodesBuilder {
    sealed: Codes,
    /// The open page's rows and codes while few are filled, so that a wide table stays small.
    sparse: Vec<[u32; 2]>,
    /// Its codes for each row so far, once enough are filled.
    dense: Vec<u32>,
    filled: usize,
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
        self.filled += 1;
        let at = row % PAGE_ROWS;
        if !self.dense.is_empty() && is_sparse(self.filled - self.sealed.filled, at / 2) {
            self.gather()?;
        }
        if self.dense.is_empty() && is_sparse(self.sparse.len() + 1, at) {
            return memory::push(&mut self.sparse, [at as u32, code]);
        }
        if self.dense.len() < at {
            self.spread(at)?;
        }
        memory::push(&mut self.dense, code)
    }

    /// [`Self::set`] for each code, where `row_of(index)` is its row.
    #[inline]
    pub fn set_all(&mut self, codes: &[u32], row_of: impl Fn(usize) -> usize) -> Result<()> {
        let Some(last) = codes.len().checked_sub(1) else { return Ok(()) };
        let rows = row_of(0)..row_of(last) + 1;
        let filled = count_filled(codes);
        let fits = rows.end <= self.sealed.rows + PAGE_ROWS;
        if !fits || self.dense.is_empty() || is_sparse(filled, rows.len()) {
            return codes.iter().enumerate().try_for_each(|(at, &code)| self.set(row_of(at), code));
        }
        self.filled += filled;
        if rows.len() == codes.len() {
            self.spread(rows.start % PAGE_ROWS)?;
            return memory::extend(&mut self.dense, codes);
        }
        self.spread(rows.end - self.sealed.rows)?;
        codes.iter().enumerate().for_each(|(at, &code)| self.dense[row_of(at) % PAGE_ROWS] = code);
        Ok(())
    }

    /// Makes the open page dense, with this many rows.
    fn spread(&mut self, rows: usize) -> Result<()> {
        memory::widen(&mut self.dense, 0, 0, rows)?;
        self.sparse.drain(..).for_each(|[row, code]| self.dense[row as usize] = code);
        Ok(())
    }

    /// Makes the open page sparse again.
    #[cold]
    fn gather(&mut self) -> Result<()> {
        let mut cells = (0..).zip(self.dense.drain(..)).filter(|&(_, code)| code != 0);
        cells.try_for_each(|(row, code)| memory::push(&mut self.sparse, [row, code]))
    }

    fn seal(&mut self, rows: usize) -> Result<()> {
        let filled = self.filled - self.sealed.filled;
        if is_sparse(filled, rows) {
            self.gather()?;
            self.sealed.add(Page::Sparse(memory::copied(&self.sparse)?), rows, filled)?;
        } else {
            self.spread(rows)?;
            self.sealed.push(&self.dense)?;
        }
        self.sparse.clear();
        self.dense.clear();
        Ok(())
    }

    pub fn filled(&self) -> usize {
        self.filled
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
        let mut in_blocks = CodesBuilder::default();
        for (block, own) in all.chunks(61).enumerate() {
            let own: Vec<_> = own.iter().map(|&code| code as u32).collect();
            in_blocks.set_all(&own, |at| 61 * block + at).unwrap();
        }
        assert_eq!(in_blocks.finish(all.len()).unwrap(), codes);
        let mut with_gaps = CodesBuilder::default();
        let filled: Vec<_> = (0..all.len()).filter(|&row| all[row] != 0).collect();
        for rows in filled.chunks(61) {
            let own: Vec<_> = rows.iter().map(|&row| all[row] as u32).collect();
            with_gaps.set_all(&own, |at| rows[at]).unwrap();
        }
        assert_eq!(with_gaps.finish(all.len()).unwrap(), codes);
        let picked: Vec<_> = (0..all.len() as u32).step_by(3).chain([9000, 5, 9000]).collect();
        let selected = codes.select(&picked).unwrap();
        assert!(picked.iter().enumerate().all(|(at, &row)| selected.get(at) == all[row as usize]));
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
