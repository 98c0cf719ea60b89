//! Runs a reader on a second thread, so that one file keeps two cores busy.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

const CHUNK_BYTES: usize = 1 << 18;
/// The buffers in circulation, which bounds how far the reader runs ahead.
const CHUNKS: usize = 8;

/// Gives `parse` the bytes of `source`, which another thread reads ahead. An error ends the bytes.
pub(super) fn beside<T>(source: &mut (impl Read + Send), parse: impl FnOnce(&mut dyn Read) -> T) -> T {
    let (send_full, full) = channel();
    let (spent, receive_spent) = channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            for mut chunk in std::iter::repeat_n(Vec::new(), CHUNKS).chain(receive_spent) {
                chunk.resize(CHUNK_BYTES, 0);
                let mut filled = 0;
                while let Ok(length @ 1..) = source.read(&mut chunk[filled..]) {
                    filled += length;
                }
                chunk.truncate(filled);
                if filled == 0 || send_full.send(chunk).is_err() {
                    break;
                }
            }
        });
        // Dropping the relay closes both channels, which ends the thread.
        parse(&mut Relay { full, spent, chunk: io::Cursor::default() })
    })
}

struct Relay {
    full: Receiver<Vec<u8>>,
    spent: Sender<Vec<u8>>,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for Relay {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64
            && let Ok(next) = self.full.recv()
        {
            // This fails only once the reader has finished, and then it needs no buffer.
            let _ = self.spent.send(std::mem::replace(&mut self.chunk, io::Cursor::new(next)).into_inner());
        }
        self.chunk.read(out)
    }
}
