//! A sheet of an xlsx workbook as CSV, a line for each row. So titles, empty rows and totals are
//! found as in any file that people lay out by hand.

use std::fmt::Write;
use std::io::{self, Cursor, Read};

use bytes::Bytes;
use calamine::{DataRef, Reader, Sheet, SheetType, SheetVisible, Xlsx};

use crate::error::{Fault, Result, quoted};
use crate::{Batches, Key, Settings};

/// Real sheets shrink by 5 to 20 times, and a file made to keep a reader busy by 1,000.
const MAX_EXPANSION: u64 = 100;
const SPARE_BYTES: u64 = 1 << 26;

fn check_expansion(bytes: u64, limit: u64) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let message = format!(
        "the workbook expands past the limit of {MAX_EXPANSION} times its size plus {} MiB: if you \
         trust it, save the sheet as CSV",
        SPARE_BYTES >> 20
    );
    Err(Fault::new("LIMIT_EXCEEDED", message))
}

/// Inflates every file once. That checks its checksum, and the size that it claims may be false.
fn check_archive(bytes: &[u8], limit: u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut has_workbook = false;
    let mut total = 0;
    for index in 0..archive.len() {
        let file = archive.by_index(index)?;
        has_workbook |= file.name_raw().to_ascii_lowercase().ends_with(b"workbook.xml");
        total += io::copy(&mut file.take(limit + 1 - total), &mut io::sink())?;
        check_expansion(total, limit)?;
    }
    if has_workbook {
        return Ok(());
    }
    let message = "this is a document or a binary workbook (.xlsb), which cannot be read: save its rows as xlsx or CSV";
    Err(Fault::new("UNSUPPORTED", message.into()))
}

fn chosen(sheets: &[Sheet], key: Option<&Key>) -> Result<String> {
    let sheets = || sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let shown = || sheets().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let named =
        |name: &str| sheets().find(|sheet| sheet.name.to_lowercase() == name.to_lowercase());
    let (found, wanted) = match key {
        None => return Ok(shown().chain(sheets()).next().ok_or("it has no sheet")?.name.clone()),
        Some(Key::Name(name)) => (named(name), quoted(name)),
        // A command line cannot tell the name 2024 from a position.
        Some(&Key::Position(at)) => {
            (shown().nth(at).or_else(|| named(&at.to_string())), at.to_string())
        }
    };
    found.map(|sheet| sheet.name.clone()).ok_or_else(|| {
        let names: Vec<_> = shown().take(20).map(|sheet| quoted(&sheet.name)).collect();
        Fault::new(
            "INVALID_OPTION",
            format!("there is no sheet {wanted}; there are {}", names.join(", ")),
        )
    })
}

fn spell(cell: &DataRef, text: &mut String) -> std::fmt::Result {
    let mut quote =
        |cell: &str| write!(text, "\"{}\"", cell.replace('"', "\"\"").replace(['\r', '\n'], " "));
    match cell {
        DataRef::Empty => Ok(()),
        DataRef::SharedString(cell) => quote(cell),
        DataRef::String(cell) | DataRef::DateTimeIso(cell) | DataRef::DurationIso(cell) => {
            quote(cell)
        }
        DataRef::Int(number) => write!(text, "{number}"),
        DataRef::Float(number) => write!(text, "{number}"),
        DataRef::Bool(flag) => write!(text, "{flag}"),
        DataRef::Error(error) => write!(text, "{error}"),
        DataRef::DateTime(time) if time.is_duration() => {
            write!(text, "{}", (time.as_f64() * 86_400e3).round() / 1e3)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let is_clock = (0.0..1.0).contains(&time.as_f64());
            if !is_clock {
                write!(text, "{year:04}-{month:02}-{day:02}")?;
            }
            if is_clock || (hour, minute, second, milli) != (0, 0, 0, 0) {
                write!(
                    text,
                    "{}{hour:02}:{minute:02}:{second:02}",
                    if is_clock { "" } else { "T" }
                )?;
            }
            if milli > 0 { write!(text, ".{milli:03}") } else { Ok(()) }
        }
    }
}

/// A row's values, from its first to its last, with commas between them.
struct Row {
    number: u32,
    first: u32,
    last: u32,
    text: String,
}

pub fn open(bytes: Bytes, settings: &Settings) -> Result<Batches> {
    let limit = SPARE_BYTES + MAX_EXPANSION * bytes.len() as u64;
    check_archive(&bytes, limit)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let sheet = chosen(workbook.sheets_metadata(), settings.sheet.as_ref())?;
    let mut cells = workbook.worksheet_cells_reader(&sheet)?;
    let mut rows: Vec<Row> = Vec::new();
    let mut size = 0;
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let (number, column) = cell.get_position();
        match rows.last() {
            Some(row) if (row.number, row.last) >= (number, column) => {
                return Err("its cells are out of order".into());
            }
            Some(row) if row.number == number => {}
            _ => rows.push(Row { number, first: column, last: column, text: String::new() }),
        }
        let row = rows.last_mut().expect("there is a row by now");
        let before = row.text.len();
        check_expansion(size + u64::from(column - row.last), limit)?;
        row.text.extend((row.last..column).map(|_| ','));
        row.last = column;
        spell(cell.get_value(), &mut row.text)?;
        size += (row.text.len() - before) as u64;
    }

    let first = rows.iter().map(|row| row.first).min().unwrap_or(0);
    let last = rows.iter().map(|row| row.last).max().unwrap_or(0);
    let padding = rows.iter().map(|row| u64::from((row.first - first) + (last - row.last)));
    check_expansion(
        size + padding.sum::<u64>() + rows.last().map_or(0, |row| row.number.into()),
        limit,
    )?;
    let batch_bytes = settings.batch_bytes;
    let mut rows = rows.into_iter();
    let mut line = 0;
    Ok(Box::new(std::iter::from_fn(move || {
        let mut text = Vec::new();
        while text.len() < batch_bytes
            && let Some(row) = rows.next()
        {
            text.extend((line..row.number).map(|_| b'\n'));
            text.extend((first..row.first).map(|_| b','));
            text.extend(row.text.as_bytes());
            text.extend((row.last..last).map(|_| b',').chain([b'\n']));
            line = row.number + 1;
        }
        (!text.is_empty()).then_some(Ok(text))
    })))
}
