//! Decodes chunks of bytes into text with LF line endings. chardetng guesses the encoding, and
//! encoding_rs decodes.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::error::Result;
use crate::{ensure, memory};

/// The encoding is guessed from this many bytes, counted from the first line that is not ASCII.
const SAMPLE_BYTES: usize = 1 << 20;
/// UTF-8 is recognised from this many bytes, so that it streams without delay.
const UTF8_SAMPLE_BYTES: usize = 1 << 12;

/// The start of a file, decoded lossily, for detecting its format.
pub fn decode_head(head: &[u8]) -> Result<String> {
    let mut text = String::new();
    Decoder::default().append(&UTF_8.decode(head).0, &mut text)?;
    Ok(text)
}

/// Tolerates stray bytes: they should be reported as errors, not make UTF-8 pass for a legacy encoding.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let surplus = sample.utf8_chunks().map(|chunk| {
        let characters = chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        characters as isize - chunk.invalid().len() as isize
    });
    surplus.sum::<isize>() >= 0
}

fn guess(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() < SAMPLE_BYTES);
    detector.guess(None, Utf8Detection::Deny)
}

/// The result does not depend on where the chunks are cut.
#[derive(Default)]
pub struct Decoder {
    /// `None` while the input is all ASCII, and while the sample is collected.
    decoder: Option<encoding_rs::Decoder>,
    sample: Vec<u8>,
    is_guess: bool,
    has_text: bool,
    after_return: bool,
}

impl Decoder {
    /// With `None` the encoding is guessed. A byte-order mark takes precedence in either case.
    pub fn new(encoding: Option<&'static Encoding>) -> Self {
        Self { decoder: encoding.map(Encoding::new_decoder), ..Self::default() }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.decoder.as_ref().map_or(UTF_8, encoding_rs::Decoder::encoding)
    }

    pub fn is_legacy_guess(&self) -> bool {
        self.is_guess
    }

    /// Appends to `text`. After an error, `text` holds all that came before the bad bytes.
    pub fn decode(&mut self, chunk: &[u8], is_last: bool, text: &mut String) -> Result<()> {
        if self.decoder.is_some() {
            return self.decode_known(chunk, is_last, text);
        }
        let mut chunk = chunk;
        // Whole lines of ASCII need no copy.
        if let Some(last) = memchr::memrchr(b'\n', chunk).filter(|_| self.sample.is_ascii())
            && chunk[..last].iter().fold(0, |bits, byte| bits | byte).is_ascii()
        {
            let held = std::mem::take(&mut self.sample);
            self.append(&UTF_8.decode_without_bom_handling(&held).0, text)?;
            // SAFETY: it is ASCII.
            self.append(unsafe { str::from_utf8_unchecked(&chunk[..=last]) }, text)?;
            chunk = &chunk[last + 1..];
        }
        let mut sample = std::mem::take(&mut self.sample);
        memory::extend(&mut sample, chunk)?;
        let ascii = &sample[..Encoding::ascii_valid_up_to(&sample)];
        let is_ascii = ascii.len() == sample.len();
        // Keep the start of the line in the sample, since the preceding letters inform the guess.
        let line_start = memchr::memrchr2(b'\n', b'\r', ascii).map_or(0, |at| at + 1);
        let passed = if is_ascii && is_last {
            ascii.len()
        } else {
            line_start.max(ascii.len().saturating_sub(64))
        };
        self.append(&UTF_8.decode_without_bom_handling(&ascii[..passed]).0, text)?;
        let rest = &sample[passed..];
        let head = |length: usize| &rest[..rest.len().min(length)];
        let has = |length: usize| !is_ascii && (is_last || rest.len() >= length);
        let encoding = match Encoding::for_bom(rest).filter(|_| !self.has_text) {
            Some((marked, _)) => marked,
            None if has(UTF8_SAMPLE_BYTES) && is_mostly_utf8(head(UTF8_SAMPLE_BYTES)) => UTF_8,
            None if has(SAMPLE_BYTES) => {
                self.is_guess = true;
                guess(head(SAMPLE_BYTES))
            }
            None => return memory::extend(&mut self.sample, rest),
        };
        self.decoder = Some(encoding.new_decoder_with_bom_removal());
        self.decode_known(rest, is_last, text)
    }

    fn decode_known(&mut self, bytes: &[u8], is_last: bool, text: &mut String) -> Result<()> {
        let decoder = self.decoder.as_mut().expect("the encoding is known");
        let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut decoded = String::from_utf8(memory::with_capacity(room.unwrap_or(usize::MAX))?)
            .expect("it is empty");
        let (result, _) =
            decoder.decode_to_string_without_replacement(bytes, &mut decoded, is_last);
        self.append(&decoded, text)?;
        ensure!(
            result == DecoderResult::InputEmpty,
            Parse,
            "a character here is not {}, or is cut short: save the file as UTF-8, or pass its \
             encoding",
            self.encoding().name().to_ascii_uppercase()
        );
        Ok(())
    }

    /// Writes each CR or CRLF as a line feed.
    fn append(&mut self, mut more: &str, text: &mut String) -> Result<()> {
        self.has_text |= !more.is_empty();
        loop {
            if !more.is_empty() && std::mem::take(&mut self.after_return) {
                more = more.strip_prefix('\n').unwrap_or(more);
            }
            let Some(at) = memchr::memchr(b'\r', more.as_bytes()) else {
                return memory::extend_text(text, more);
            };
            memory::extend_text(text, &more[..at])?;
            memory::extend_text(text, "\n")?;
            more = &more[at + 1..];
            self.after_return = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: &[u8], label: Option<&str>) -> Result<String> {
        let by = |size| {
            let mut decoder = Decoder::new(label.and_then(|it| Encoding::for_label(it.as_bytes())));
            let mut text = String::new();
            bytes.chunks(size).try_for_each(|chunk| decoder.decode(chunk, false, &mut text))?;
            decoder.decode(&[], true, &mut text).map(|()| text)
        };
        (1..bytes.len()).for_each(|size| assert_eq!(by(size), by(bytes.len())));
        by(bytes.len())
    }

    #[test]
    fn every_form_of_unicode_gives_the_same_text_however_it_is_cut() {
        let saved = "\u{feff}ab\r\n中😀\r\rc\n";
        let text = "ab\n中😀\n\nc\n";
        assert_eq!(decoded(saved.as_bytes(), None).unwrap(), text);
        let little: fn(u16) -> [u8; 2] = u16::to_le_bytes;
        for (to_bytes, label) in [(little, "utf-16le"), (u16::to_be_bytes, "utf-16be")] {
            let bytes: Vec<u8> = saved.encode_utf16().flat_map(to_bytes).collect();
            assert_eq!(decoded(&bytes, None).unwrap(), text);
            assert_eq!(decoded(&bytes[2..], Some(label)).unwrap(), text);
        }
    }

    #[test]
    fn other_bytes_are_refused() {
        let cases: [(&[u8], &str); 3] = [
            (b"caf\xc3\xa9 caf\xe9 ", "not UTF-8"),
            (b"\xc3\xa9\xc3\xa9\xe4\xb8", "cut short"),
            (b"\xff\xfe\x01\xdca\0", "not UTF-16"),
        ];
        for (bytes, cause) in cases {
            assert!(decoded(bytes, None).unwrap_err().message.contains(cause), "{cause}");
        }
        assert!(decoded(b"a\x82", Some("sjis")).unwrap_err().message.contains("SHIFT_JIS"));
    }

    #[test]
    fn an_encoding_is_named_by_any_label() {
        assert_eq!(decoded(b"hay\xfdr", Some("CP1254")).unwrap(), "hayır");
    }

    #[test]
    fn a_few_bytes_that_fit_several_encodings_are_a_guess_that_the_user_can_overrule() {
        for text in
            ["spam,win £500 right now\nham,£5\n", "name,n\nnaïve,1\n", "t,n\n20°C,1\n5 µm,½\n"]
        {
            let bytes = encoding_rs::WINDOWS_1252.encode(text).0;
            let mut decoder = Decoder::default();
            decoder.decode(&bytes, true, &mut String::new()).unwrap();
            assert!(decoder.is_legacy_guess());
            assert_eq!(decoded(&bytes, Some("windows-1252")).unwrap(), text);
        }
    }

    #[test]
    fn legacy_encodings_are_guessed() {
        let cases = [
            ("windows-1252", "5 €\n“café”"),
            ("windows-1252", "a café"),
            ("windows-1252", "spam,win £500 right now\nham,see you äöüéè later on\n"),
            ("windows-1252", "city,n\nZürich,1\n"),
            ("windows-1252", "city,n\nSão Paulo,1\n"),
            ("windows-1252", "name,n\nMuñoz,1\n"),
            ("windows-1252", "name,n\nSøren,1\nÅse,2\n"),
            ("windows-1252", "name,n\ncrème,1\n"),
            ("windows-1252", "t,n\nit’s,1\n"),
            ("windows-1250", "label,text\ntak,Zażółć gęślą jaźń\n"),
            ("windows-1251", "метка,текст\nда,это хороший фильм\n"),
            ("shift_jis", "ラベル,本文\nはい,とても良い映画でした\n"),
            ("gbk", "标签,文本\n是,这是一部很好的电影\n"),
        ];
        let misread = cases.into_iter().filter(|(label, text)| {
            let bytes = Encoding::for_label(label.as_bytes()).unwrap().encode(text).0;
            decoded(&bytes, None).as_deref() != Ok(text)
        });
        assert_eq!(misread.collect::<Vec<_>>(), []);
    }
}
