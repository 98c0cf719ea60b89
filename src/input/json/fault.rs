//! The ways in which text is not JSON.

use super::Position;

/// The first byte at which the text cannot be JSON, and why. The window is left at that byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) problem: Problem,
    pub(crate) at: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    /// The text ends before the value does.
    Ended,
    /// In JSON lines, the line ends before the record does.
    LineEnded,
    /// Text follows a string's closing quote, so that quote was probably meant as content.
    UnescapedQuote,
    BadEscape,
    ControlByte(u8),
    /// A zero byte, inside or outside a string.
    Zero,
    NotUtf8(u8),
    /// An unquoted word such as `N/A`, `inf` or `None`.
    BareWord,
    BadNumber,
    TrailingComma,
    TooDeep,
    NumberTooLong,
    StringTooLong,
    /// Something else was due; the text says what.
    Expected(&'static str),
}
