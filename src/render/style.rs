//! How text looks on the user's terminal, and how text from inputs is kept harmless there.

use std::env;
use std::io::{self, IsTerminal, Write};

use clap::ColorChoice;
use comfy_table::{CellAlignment, Table, presets};
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::words::number;

/// More rows than this are shown only with `--verbose`.
const MAX_ROWS: usize = 40;
/// Longer lines of prose are hard to read, however wide the terminal.
const MAX_TEXT_WIDTH: usize = 110;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Quiet,
    Normal,
    Verbose,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    color: bool,
    /// Where to wrap. Output to a pipe is not wrapped, so that it can be searched.
    width: Option<usize>,
    pub(super) detail: Detail,
}

impl Style {
    pub(crate) fn for_stdout(choice: ColorChoice, detail: Detail) -> Self {
        Self::new(io::stdout().is_terminal(), choice, detail)
    }

    pub(crate) fn for_stderr(choice: ColorChoice, detail: Detail) -> Self {
        Self::new(io::stderr().is_terminal(), choice, detail)
    }

    fn new(is_terminal: bool, choice: ColorChoice, detail: Detail) -> Self {
        let declined =
            env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty()) || env::var("TERM").is_ok_and(|it| it == "dumb");
        let color = choice == ColorChoice::Always || (choice == ColorChoice::Auto && is_terminal && !declined);
        let size = terminal_size::terminal_size().filter(|_| is_terminal);
        Style { color, width: size.map(|(width, _)| usize::from(width.0).max(40)), detail }
    }

    /// With no colour and no wrapping.
    pub(super) fn plain(self) -> Self {
        Style { color: false, width: None, ..self }
    }

    pub(super) fn paint(self, text: &str, look: owo_colors::Style) -> String {
        if self.color { look.style(text).to_string() } else { text.to_owned() }
    }

    pub(super) fn bold(self, text: &str) -> String {
        self.paint(text, owo_colors::Style::new().bold())
    }

    /// Writes `text` after `indent` spaces, wrapped between words so that commands can be copied.
    pub(super) fn paragraph(self, out: &mut dyn Write, indent: (usize, usize), text: &str) -> io::Result<()> {
        let (first, later) = (" ".repeat(indent.0), " ".repeat(indent.1));
        let Some(width) = self.width else { return writeln!(out, "{first}{text}") };
        let how =
            Options::new(width.min(MAX_TEXT_WIDTH)).initial_indent(&first).subsequent_indent(&later).break_words(false);
        let how = how.word_separator(WordSeparator::AsciiSpace).word_splitter(WordSplitter::NoHyphenation);
        writeln!(out, "{}", textwrap::fill(text, how))
    }

    /// Writes each value beside its label, and a blank line, if there are any.
    pub(super) fn fields(self, out: &mut dyn Write, fields: &[(&str, String)]) -> io::Result<()> {
        let Some(longest) = fields.iter().map(|(label, _)| label.len()).max() else { return Ok(()) };
        let width = longest.max(14) + 2;
        for (label, value) in fields {
            let label = self.bold(&format!("{:width$}", escape(label)));
            self.paragraph(out, (0, width), &format!("{label}{}", escape(value)))?;
        }
        writeln!(out)
    }

    /// Whether a table of this many `rows` is cut short.
    pub(super) fn cuts(self, rows: usize) -> bool {
        rows > MAX_ROWS && self.detail != Detail::Verbose
    }

    /// Writes a table and a blank line, if there are rows. Columns from `first_number` on are
    /// aligned right.
    pub(super) fn section(
        self,
        out: &mut dyn Write,
        header: &[&str],
        first_number: usize,
        mut rows: Vec<Vec<String>>,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let hidden = if self.cuts(rows.len()) { rows.split_off(MAX_ROWS).len() } else { 0 };
        rows.iter_mut().flatten().for_each(|cell| *cell = escape(cell));
        // Where the terminal is too narrow, the names at the start of a row get a line of their own.
        let fits =
            |lines: &[String]| self.width.is_none_or(|width| lines.iter().all(|line| display_width(line) <= width));
        let layout = |names| (names, aligned(header, &rows, names, first_number));
        let (names, lines) =
            (0..=first_number.min(2)).map(layout).find(|(_, lines)| fits(lines)).unwrap_or_else(|| layout(0));
        writeln!(out, "{}", self.bold(&lines[0]))?;
        for (row, line) in rows.iter().zip(&lines[1..]) {
            if names > 0 {
                writeln!(out, "{}", row[..names].join("  ").trim_end())?;
            }
            writeln!(out, "{line}")?;
        }
        if hidden > 0 {
            writeln!(out, "and {} more (--verbose lists them)", number(hidden as u64))?;
        }
        writeln!(out)
    }
}

/// The lines of a table without its first `skipped` columns, the header's first.
fn aligned(header: &[&str], rows: &[Vec<String>], skipped: usize, first_number: usize) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(&header[skipped..]).add_rows(rows.iter().map(|row| &row[skipped..]));
    for (index, column) in (skipped..).zip(table.column_iter_mut()) {
        column.set_padding((if index == skipped && skipped > 0 { 2 } else { 0 }, 2));
        column.set_cell_alignment(if index < first_number { CellAlignment::Left } else { CellAlignment::Right });
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

/// Spells out what a terminal or a CI runner would act on instead of showing.
pub(crate) fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    if text.trim_start().starts_with("::") {
        safe.push('\\');
    }
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
        if character.is_control() || reorders {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    // Runners take `##[command]` and `##vso[command]` from anywhere in a line.
    safe.replace("##[", r"##\[").replace("##vso[", r"##vso\[")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_is_too_wide_puts_its_names_on_their_own_lines() {
        let shown = |width| {
            let (style, mut out) = (Style { color: false, width: Some(width), detail: Detail::Normal }, Vec::new());
            let row = ["a_long_role", "torch", "12"].map(str::to_owned).to_vec();
            style.section(&mut out, &["role", "kind", "files"], 2, vec![row]).unwrap();
            String::from_utf8(out).unwrap()
        };
        assert_eq!(shown(25), "role         kind   files\na_long_role  torch     12\n\n");
        assert_eq!(shown(24), "  kind   files\na_long_role\n  torch     12\n\n");
    }
}
