//! Dates and times as seconds since 1970, in UTC unless they have no zone. Saved models depend on
//! these rules, which `docs/model-format.md` states; `src/ts/predict/dates.ts` must agree.

pub const DAY: f64 = 86_400.0;
pub const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const LONGEST: usize = 80;
/// Other years are more likely part of an identifier, or a placeholder for "never".
const YEARS: std::ops::RangeInclusive<i64> = 1700..=2200;

/// Days since 1970, with years counted from March so that the leap day is last.
fn days_to(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}

fn midnight(year: i64, month: i64, day: i64) -> Option<f64> {
    let is_real = YEARS.contains(&year)
        && (1..=12).contains(&month)
        && day >= 1
        && days_to(year, month, day) < days_to(year + month / 12, month % 12 + 1, 1);
    is_real.then(|| days_to(year, month, day) as f64 * DAY)
}

/// The year, the month and the day.
pub fn calendar(time: f64) -> (i64, i64, i64) {
    let days = (time / DAY).floor().clamp(-700_000.0, 3e6) as i64;
    let guess = 1970 + (days as f64 / 365.2425).floor() as i64;
    let year = (guess - 1..=guess + 1).rfind(|&year| days_to(year, 1, 1) <= days).unwrap_or(guess);
    let month = (1..=12).rfind(|&month| days_to(year, month, 1) <= days).unwrap_or(1);
    (year, month, days - days_to(year, month, 1) + 1)
}

/// Whether a time is outside the years that [`parse`] takes.
pub fn is_far(time: f64) -> bool {
    let start = |year| days_to(year, 1, 1) as f64 * DAY;
    !(start(*YEARS.start())..start(YEARS.end() + 1)).contains(&time)
}

/// 0 is Monday.
pub fn weekday(time: f64) -> usize {
    ((time / DAY).floor() as i64).saturating_add(3).rem_euclid(7) as usize
}

pub fn since_midnight(time: f64) -> f64 {
    time - (time / DAY).floor() * DAY
}

pub fn hour(time: f64) -> usize {
    ((time / 3600.0).floor() as i64).rem_euclid(24) as usize
}

/// Formats a time as ISO 8601.
pub fn spell(time: f64) -> String {
    let (year, month, day) = calendar(time);
    let clock = since_midnight(time);
    let date = format!("{year:04}-{month:02}-{day:02}");
    let whole = clock as u32;
    let fraction = (clock.fract() * 1000.0).round().min(999.0) as u32;
    let hour = whole / 3600;
    let minute = whole / 60 % 60;
    let second = whole % 60;
    match (whole, fraction) {
        (0, 0) => date,
        (_, 0) => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date}T{hour:02}:{minute:02}:{second:02}.{fraction:03}"),
    }
}

/// A number such as 20240131.
fn of_digits(number: f64) -> Option<f64> {
    let digits = number as i64;
    midnight(digits / 10_000, digits / 100 % 100, digits % 100).filter(|_| number.fract() == 0.0)
}

/// Reads a number as a date: [`of_digits`]; a spreadsheet's serial day, from 1954 to 2064; or Unix
/// seconds or milliseconds, from 1973 on.
pub fn of_number(number: f64) -> Option<f64> {
    const SPREADSHEET_1970: f64 = 25_569.0;
    let of_days = (2e4..6e4).contains(&number).then(|| ((number - SPREADSHEET_1970) * DAY).round());
    let since_1970 = [number, number / 1000.0].into_iter().find(|time| (1e8..1e11).contains(time));
    of_digits(number).or(of_days).or(since_1970)
}

fn digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<i64> {
    let is_plain = lengths.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit());
    is_plain.then(|| text.bytes().fold(0, |sum, byte| 10 * sum + i64::from(byte - b'0')))
}

fn year_of(text: &str) -> Option<i64> {
    digits(text, 4..=4)
        .or_else(|| digits(text, 2..=2).map(|y| y + if y < 69 { 2000 } else { 1900 }))
}

fn place_in(names: &[&str], word: &str) -> Option<i64> {
    let at = names.iter().position(|name| word.len() >= 3 && name.starts_with(word))?;
    Some(at as i64 + 1)
}

/// `2024-01-31`, `2024-01`, `31.01.24` or `1/31/2024`.
fn in_figures(text: &str) -> Option<[f64; 2]> {
    let mark = text.chars().find(|c| matches!(c, '-' | '/' | '.'))?;
    let mut parts = text.split(mark);
    let first = parts.next()?;
    let second = parts.next()?;
    let third = parts.next();
    if parts.next().is_some() {
        return None;
    }
    if let Some(year) = digits(first, 4..=4) {
        let time = match third {
            Some(day) => midnight(year, digits(second, 1..=2)?, digits(day, 1..=2)?),
            None => midnight(year, digits(second, 2..=2).filter(|_| mark != '.')?, 1),
        };
        return time.map(|time| [time; 2]);
    }
    // 1.2.10 is a version.
    let least = if mark == '.' && third?.len() == 2 { 2 } else { 1 };
    let a = digits(first, least..=2)?;
    let b = digits(second, least..=2)?;
    let year = year_of(third?)?;
    let day_first = midnight(year, b, a);
    let month_first = midnight(year, a, b);
    let preferred = day_first.or(month_first)?;
    Some([preferred, month_first.filter(|_| mark != '.').unwrap_or(preferred)])
}

/// `31 Jan 2024`, `Wednesday, January 31st, 2024`, `31-Jan-24` or `Jan 2024`.
fn in_words(text: &str) -> Option<f64> {
    let mut parts: Vec<_> =
        text.split([' ', ',', '-', '/', '.']).filter(|part| !matches!(*part, "" | "at")).collect();
    if place_in(&WEEKDAYS, parts.first()?).is_some() {
        parts.remove(0);
    }
    let at = parts.iter().take(2).position(|part| place_in(&MONTHS, part).is_some())?;
    let month = place_in(&MONTHS, parts.remove(at))?;
    let day = |text: &str| {
        let bare = ["st", "nd", "rd", "th"].iter().find_map(|end| text.strip_suffix(end));
        digits(bare.unwrap_or(text), 1..=2)
    };
    match parts[..] {
        [year] => midnight(digits(year, 4..=4)?, month, 1),
        [first, last] => match digits(first, 4..=4) {
            Some(year) => midnight(year, month, day(last)?),
            None => midnight(year_of(last)?, month, day(first)?),
        },
        _ => None,
    }
}

/// `14:30`, `2:30:05.25 pm` or `14:30:05+01:00`, as seconds after midnight in UTC, and the seconds that
/// its zone is ahead.
fn clock(text: &str) -> Option<[f64; 2]> {
    let end = text.find(|c| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(text.len());
    let (figures, rest) = text.split_at(end);
    let (whole, fraction) = figures.split_once('.').unwrap_or((figures, "0"));
    let mut parts = whole.splitn(3, ':');
    let mut hour = digits(parts.next()?, 1..=2)?;
    let minute = digits(parts.next()?, 2..=2)?;
    let second = parts.next().map_or(Some(0), |second| digits(second, 2..=2))?;
    let fraction = digits(fraction, 1..=9)? as f64 / 10u32.pow(fraction.len() as u32) as f64;
    // JavaScript names the zone in brackets.
    let mut rest = rest.split_once('(').map_or(rest, |(before, _)| before).trim_matches(' ');
    for (half, hours) in [("am", 0), ("pm", 12)] {
        if let Some(after) = rest.strip_prefix(half).filter(|_| hour <= 12) {
            hour = hour % 12 + hours;
            rest = after.trim_matches(' ');
            break;
        }
    }
    let zone = ["z", "utc", "gmt"].iter().find_map(|name| rest.strip_prefix(name)).unwrap_or(rest);
    let mut ahead = 0;
    if !zone.is_empty() {
        let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
        let minutes = if minutes.is_empty() { "00" } else { minutes };
        ahead = 60 * digits(hours, 2..=2)? + digits(minutes.trim_start_matches(':'), 2..=2)?;
        ahead *= if zone.starts_with('-') { -1 } else { 1 };
    }
    let seconds = 60 * (60 * hour + minute - ahead) + second;
    (hour < 24 && minute < 60 && second <= 60)
        .then_some([seconds as f64 + fraction, 60.0 * ahead as f64])
}

/// Parses a date as `[day first, month first]`; the two are equal if it is unambiguous. A time
/// without a date is on 1 January 1970.
pub fn parse(cell: &str) -> Option<[f64; 2]> {
    parse_with_zone(cell).map(|(times, _)| times)
}

/// [`parse`], and the seconds by which the time's zone is ahead of UTC.
pub fn parse_with_zone(cell: &str) -> Option<([f64; 2], f64)> {
    let has = |test: fn(u8) -> bool| cell.bytes().any(test);
    if cell.len() > LONGEST || !has(|b| b"-/.: ".contains(&b)) || !has(|b| b.is_ascii_digit()) {
        return None;
    }
    let plain = |c: char| if c.is_whitespace() { ' ' } else { c.to_ascii_lowercase() };
    let text: String = cell.chars().map(plain).collect();
    let mut date = &text[..];
    let mut seconds = 0.0;
    let mut ahead = 0.0;
    if let Some(colon) = text.find(':') {
        date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        [seconds, ahead] = clock(&text[date.len()..])?;
        if date.is_empty() {
            return Some(([seconds; 2], ahead));
        }
        date = date.strip_suffix(['t', ' '])?.trim_end_matches([' ', ',']);
    }
    let days = in_figures(date).or_else(|| Some([in_words(date)?; 2]))?;
    Some((days.map(|day| day + seconds), ahead))
}

/// Whether the day comes first, if a part above 12 shows it, as in `31/01/2024`.
pub fn shown_order(cell: &str) -> Option<bool> {
    let mut parts = cell.split(['/', '-']);
    let first = digits(parts.next()?, 1..=2)?;
    let second = digits(parts.next()?, 1..=2)?;
    (first.max(second) > 12).then_some(first > 12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        let day = 1_706_659_200.0;
        let cases = [
            (0.0, "2024-01-31|2024/1/31|31.01.2024|31.01.24|31/1/24|1/31/2024|31-Jan-24"),
            (0.0, "Jan 31, 2024|Wednesday, January 31st, 2024|31 january 2024|2024 Jan. 31"),
            (52_200.0, "2024-01-31T14:30|1/31/2024, 2:30:00\u{202f}PM|2024-01-31 15:30:00+01"),
            (52_200.0, "Wed Jan 31 2024 09:30:00 GMT-0500 (EST)|January 31, 2024 at 2:30 pm"),
            (0.25, "2024-01-31T00:00:00.250Z|31 Jan 2024 12:00:00.25 AM UTC"),
        ];
        for (seconds, spellings) in cases {
            for cell in spellings.split('|') {
                assert_eq!(parse(cell), Some([day + seconds; 2]), "{cell}");
            }
        }
        assert_eq!((weekday(day), hour(day + 52_200.0)), (2, 14));
        assert_eq!(parse("01/02/2024"), Some([day + DAY, day - 29.0 * DAY]));
        assert_eq!([20_240_131.0, 45_322.0, day, day * 1000.0].map(of_number), [Some(day); 4]);
    }

    #[test]
    fn other_text_is_no_date() {
        let cells = "1.2.10|2023-02-29|2024.01|10.0.0.1|3-4|2:1|25:00|1 May|9999-12-31|555-12-3456";
        cells.split('|').for_each(|cell| assert_eq!(parse(cell), None, "{cell}"));
    }

    #[test]
    fn every_day_is_read_as_it_is_spelled() {
        for day in (-90_000..80_000).step_by(7).chain(0..800) {
            let time = f64::from(day) * DAY + f64::from(day % 3 * 4000);
            assert_eq!(parse(&spell(time)), Some([time; 2]));
        }
    }
}
