//! Turns the bytes of tokens into text that is safe to pass on.

/// Holds back half a character, and anything that may yet become one of the `stops`.
pub(super) struct TextStream<'a> {
    stops: &'a [&'a str],
    bytes: Vec<u8>,
    text: String,
}

impl<'a> TextStream<'a> {
    /// No stop may be empty.
    pub(super) fn new(stops: &'a [&'a str]) -> Self {
        Self {
            stops,
            bytes: Vec::new(),
            text: String::new(),
        }
    }

    /// The text that `bytes` set free, and the stop that it ends at, if there is one.
    pub(super) fn push(&mut self, bytes: &[u8]) -> (String, Option<&'a str>) {
        self.bytes.extend(bytes);
        let whole = self.bytes.len() - unfinished_character(&self.bytes);
        self.text += &String::from_utf8_lossy(&self.bytes[..whole]);
        self.bytes.drain(..whole);

        let stops = self.stops.iter();
        let found = stops.filter_map(|stop| Some((self.text.find(stop)?, *stop)));
        if let Some((start, stop)) = found.min() {
            self.text.truncate(start);
            self.bytes.clear();
            return (std::mem::take(&mut self.text), Some(stop));
        }
        let begins_a_stop = |start: &usize| {
            let tail = &self.text[*start..];
            self.stops.iter().any(|stop| stop.starts_with(tail))
        };
        let mut starts = self.text.char_indices().map(|(start, _)| start);
        let free = starts.find(begins_a_stop).unwrap_or(self.text.len());
        (self.text.drain(..free).collect(), None)
    }

    /// The text that was still held back. Half a character is no text.
    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// How many bytes at the end begin a character without completing it.
fn unfinished_character(bytes: &[u8]) -> usize {
    let tail = bytes.utf8_chunks().last().map_or(&[][..], |c| c.invalid());
    match str::from_utf8(tail) {
        Err(error) if error.error_len().is_none() => tail.len(),
        _ => 0,
    }
}
