//! Text that may start with a byte order mark.

use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Drops the mark, and turns UTF-16 into UTF-8. Other bytes pass unchanged, invalid ones too.
pub(crate) fn without_bom<R: Read>(text: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text)
}
