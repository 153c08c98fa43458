//! Finds the delimiter, the first row and the header from the start of a file.

use super::TableOptions;
use super::delimited::{FieldParser, NO_DELIMITER, SPACES};
use super::pieces::{count, first_line, is_comment};
use super::sheet::Sheet;
use crate::data::{ColumnKey, Decimal, Kind, Naming, Terms, Texts, dates, is_missing, loose_name};
use crate::error;
use crate::error::{Code, Result};
use crate::features::word_count;

/// In order of preference, since a comma is also common inside text and numbers.
const DELIMITERS: [u8; 4] = *b"\t;,|";
const MAX_RECORDS: usize = 200;

pub struct FileLayout {
    pub delimiter: u8,
    /// Where the header, or else the first row, starts.
    pub start: usize,
    pub naming: Naming,
    /// Whether each row has a first field that the header lacks.
    pub has_row_names: bool,
}

fn is_number(cell: &str) -> bool {
    Decimal::Point.parse(cell).or(Decimal::Comma.parse(cell)).is_some()
}

struct Record {
    start: usize,
    fields: Texts,
    is_comment: bool,
}

impl Record {
    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }

    /// Whether a line that starts with `#` may be a row: "#1,a" may be, but "# a, b" is a comment.
    fn is_tag(&self) -> bool {
        let rest = self.fields.get(0).strip_prefix('#');
        self.fields.len() > 1 && rest.is_some_and(|rest| !rest.starts_with(' '))
    }

    fn has_any(&self, loose_names: &[String]) -> bool {
        self.fields
            .iter()
            .any(|field| field.len() < 1000 && loose_names.contains(&loose_name(field)))
    }
}

/// The start of a file, parsed with one candidate delimiter.
struct Dialect {
    delimiter: u8,
    records: Vec<Record>,
    /// The commonest number of fields above 1, or else 1.
    width: usize,
    /// The fraction of the non-comment records that have `width` fields.
    agreement: f32,
    /// The record that contains a known column name, and so is the header.
    named: Option<usize>,
    /// Whether the delimiter is known, and not a guess.
    is_given: bool,
}

impl Dialect {
    fn new(text: &str, delimiter: u8, options: &TableOptions, names: &[String]) -> Result<Self> {
        let mut parser = FieldParser::new(delimiter, options.quotes);
        let mut records = Vec::new();
        let mut start = 0;
        let mut rows = 0;
        while start < text.len() && rows < MAX_RECORDS {
            let line = first_line(&text[start..]);
            let is_comment = is_comment(line);
            // A parse error may be due to a wrong delimiter. If not, reading the rows raises it
            // again.
            let length =
                match parser.split(if is_comment { line } else { &text[start..] }, true, None) {
                    Ok(Some(length)) => length,
                    Err(error) if error.code == Code::OutOfMemory => return Err(error),
                    _ => parser.split_plain(line).unwrap_or(line.len()),
                };
            let record = Record { start, fields: parser.fields.clone(), is_comment };
            if record.filled() > 0 {
                // Of a run of comments, only the last can be a header.
                records.pop_if(|last: &mut Record| is_comment && last.is_comment && !last.is_tag());
                rows += usize::from(!is_comment);
                records.push(record);
            }
            start += length;
        }
        let widths: Vec<_> =
            records.iter().filter(|r| !r.is_comment).map(|r| r.fields.len()).collect();
        let times = |width: usize| widths.iter().filter(|&&other| other == width).count();
        let wide = widths.iter().rev().copied().filter(|&width| width > 1);
        let width = wide.max_by_key(|&width| times(width)).unwrap_or(1);
        let agreement = if width > 1 { times(width) as f32 / widths.len() as f32 } else { 0.0 };
        let mut dialect =
            Self { delimiter, records, width, agreement, named: None, is_given: true };
        if options.header != Some(false) {
            let usual = ["label".to_owned(), "text".to_owned()];
            let above = dialect.first_full();
            let is_header = |(at, record): (usize, &Record)| {
                (!record.is_comment || (width > 1 && record.fields.len() == width))
                    && (record.has_any(names) || (at <= above && record.has_any(&usual)))
            };
            let mut found =
                dialect.records.iter().enumerate().take(above + 10).filter(|&r| is_header(r));
            // A title line can match a column name too, so prefer a full-width record.
            let wide = found.clone().find(|(_, r)| r.fields.len() == width && r.filled() > 1);
            dialect.named =
                wide.filter(|&(at, _)| at <= above + 1).or(found.next()).map(|(at, _)| at);
        }
        Ok(dialect)
    }

    fn rows(&self) -> impl Iterator<Item = (usize, &Record)> + Clone {
        self.records.iter().enumerate().filter(|(_, record)| {
            !record.is_comment || (record.is_tag() && record.fields.len() == self.width)
        })
    }

    /// The first row that is not a title, whether or not a spreadsheet padded it with delimiters.
    fn first_full(&self) -> usize {
        let mut wide = self.rows().filter(|(_, record)| record.fields.len() == self.width);
        let most = wide.clone().map(|(_, record)| record.filled()).max().unwrap_or(0);
        let is_full = |record: &Record| {
            2 * record.filled() > most && record.fields.iter().skip(most - 1).any(|f| !f.is_empty())
        };
        wide.find(|(_, record)| is_full(record)).map_or(0, |(at, _)| at)
    }

    /// Whether the first record is a header above rows that start with their name, as R writes them.
    fn has_row_names(&self, text: &str) -> bool {
        let mut rows = self.rows().map(|(_, record)| record);
        let Some(top) = rows.next().filter(|top| top.fields.len() + 1 == self.width) else {
            return false;
        };
        let is_quoted = |record: &Record| text[record.start..].starts_with('"');
        let is_named = |(at, row): (usize, &Record)| {
            row.fields.len() == self.width
                && ((is_quoted(top) && is_quoted(row)) || row.fields.get(0).parse() == Ok(at + 1))
        };
        self.width > 2
            && !top.fields.iter().any(|name| name.is_empty() || is_number(name))
            && rows.clone().enumerate().all(is_named)
            && rows.clone().nth(1).is_some()
            && rows.any(|row| !row.fields.get(self.width - 1).is_empty())
    }

    /// Whether the lines are space-aligned columns rather than words of text.
    fn is_lined_up(&self, text: &str) -> bool {
        let below = || self.rows().skip(1).map(|(_, record)| &record.fields);
        let numbers = below().flat_map(Texts::iter).filter(|field| is_number(field)).count();
        let is_full = below().all(|fields| fields.len() == self.width);
        self.width > 1
            && below().next().is_some()
            && (self.has_row_names(text) || (is_full && 2 * numbers > below().count() * self.width))
    }

    /// Whether the record at `at` is a header; `None` if the evidence conflicts.
    fn naming(&self, at: usize) -> Result<Option<Naming>> {
        let top = &self.records[at].fields;
        let below: Vec<_> =
            self.rows().filter(|&(i, r)| i > at && r.fields.len() == top.len()).collect();
        let is_number = |cell: &str| is_number(cell) || dates::parse(cell).is_some();
        let mut heads_numbers = false;
        let mut heads_categories = false;
        let mut has_number = false;
        let mut recurs = false;
        let mut has_sentence = false;
        for (column, name) in top.iter().enumerate().filter(|(_, name)| !is_missing(name)) {
            let cells = below.iter().map(|(_, r)| r.fields.get(column)).filter(|c| !is_missing(c));
            let mut distinct = Terms::default();
            let mut total = 0;
            let mut numbers = 0;
            let mut same = 0;
            for cell in cells {
                distinct.add(cell)?;
                total += 1;
                numbers += usize::from(is_number(cell));
                same += usize::from(cell == name);
            }
            has_number |= is_number(name);
            has_sentence |= word_count(name) > 3;
            recurs |= same > 0;
            heads_numbers |= !is_number(name) && 2 * numbers > total;
            heads_categories |= same == 0 && total >= 4 && 2 * distinct.len() <= total;
        }
        Ok(match (heads_numbers, has_number) {
            (true, true) => None,
            (true, false) => Some(Naming::Header),
            (false, true) => Some(Naming::None),
            _ if recurs => Some(Naming::None),
            _ if has_sentence => (!heads_categories).then_some(Naming::None),
            _ if heads_categories => Some(Naming::Header),
            _ => Some(Naming::LikelyHeader),
        })
    }
}

fn best_dialect(text: &str, options: &TableOptions) -> Result<Dialect> {
    let names: Vec<_> =
        options.names().chain(&options.likely_name).take(8).map(|n| loose_name(n)).collect();
    let read = |delimiter| Dialect::new(text, delimiter, options, &names);
    // Excel's way to give the delimiter.
    let declared = match first_line(text).trim_end_matches('\n').trim_matches('"').as_bytes() {
        &[b's', b'e', b'p', b'=', delimiter] if delimiter != b'"' => Some(delimiter),
        _ => None,
    };
    if let Some(delimiter) = options.delimiter().or(declared) {
        return read(delimiter);
    }
    let header_width = |dialect: &Dialect| dialect.named.map(|at| dialect.records[at].fields.len());
    let merit = |dialect: &Dialect| (header_width(dialect) > Some(1), dialect.agreement);
    let mut best = read(DELIMITERS[0])?;
    for delimiter in &DELIMITERS[1..] {
        let other = read(*delimiter)?;
        if merit(&other) > merit(&best) {
            best = other;
        }
    }
    // Some lines of a single column of text have commas. In a table, the first row has them too.
    let first_is_wide = best.rows().next().is_some_and(|(_, record)| record.fields.len() > 1);
    let is_table = match header_width(&best) {
        Some(width) => width > 1,
        None => best.agreement >= 0.5 || first_is_wide,
    };
    if is_table {
        return Ok(best);
    }
    let spaced = read(SPACES)?;
    if spaced.is_lined_up(text) {
        Ok(spaced)
    } else {
        Ok(Dialect { is_given: false, ..read(NO_DELIMITER)? })
    }
}

/// The layout of a table's second or later file, which repeats the header or has only rows.
pub fn find_later_layout(
    text: &str,
    options: &TableOptions,
    delimiter: u8,
    sheet: &Sheet,
) -> Result<FileLayout> {
    let name = sheet.columns.iter().map(|column| &column.name).find(|name| !name.is_empty());
    let kinds = Vec::new();
    let likely_name = name.cloned();
    let mut options = TableOptions { kinds, likely_name, header: None, ..options.clone() };
    match find_layout(text, &options) {
        Ok(layout) if name.is_some() && layout.naming == Naming::Header => Ok(layout),
        _ => {
            options.header = Some(false);
            layout_by(Dialect::new(text, delimiter, &options, &[])?, text, &options)
        }
    }
}

/// An error's line is counted from the start of `text`.
pub fn find_layout(text: &str, options: &TableOptions) -> Result<FileLayout> {
    layout_by(best_dialect(text, options)?, text, options)
}

fn layout_by(dialect: Dialect, text: &str, options: &TableOptions) -> Result<FileLayout> {
    let layout = |start, naming| {
        Ok(FileLayout { delimiter: dialect.delimiter, start, naming, has_row_names: false })
    };
    if let Some((_, top)) = dialect.rows().next()
        && options.header != Some(false)
        && dialect.has_row_names(text)
    {
        return layout(top.start, Naming::Header)
            .map(|it| FileLayout { has_row_names: true, ..it });
    }
    if options.header == Some(false) && dialect.delimiter == NO_DELIMITER && dialect.is_given {
        // Any line may be a text, even one that looks like a comment.
        return layout(0, Naming::None);
    }
    if let Some(at) = dialect.named {
        return layout(dialect.records[at].start, Naming::Header);
    }
    let Some((first, top)) = dialect.rows().next() else {
        return layout(text.len(), Naming::None);
    };
    if options.header == Some(false) {
        return layout(top.start, Naming::None);
    }
    // Skip lines above the table only if a header shows that they are not rows.
    let full = dialect.first_full();
    if full > first && dialect.naming(full)? == Some(Naming::Header) {
        return layout(dialect.records[full].start, Naming::Header);
    }
    if options.header == Some(true) || options.names().next().is_some() {
        return layout(top.start, Naming::Header);
    }
    let by_position = |(key, kind): &(ColumnKey, Kind)| {
        matches!(key, ColumnKey::Position(_)) && *kind == Kind::Label
    };
    // A wrong guess causes an error if the label is given by name, but goes unseen if by position.
    let is_safe =
        |naming: &Naming| *naming != Naming::LikelyHeader || !options.kinds.iter().any(by_position);
    let naming = dialect.naming(first)?.filter(is_safe).ok_or_else(|| {
        error!(Parse, "this row could be a header or data: pass header: true or false")
            .at_line(count(b'\n', &text[..top.start]) as u64 + 1)
    })?;
    layout(top.start, naming)
}
