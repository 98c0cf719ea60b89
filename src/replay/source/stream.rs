//! All files as one stream of records, read by a thread of its own and shuffled as a loader would.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use super::{File, Payload, Spot};
use crate::report::{Error, Finding};
use crate::run::{Meter, RunOptions};

/// Records travel between threads in batches of about this many bytes.
pub(in crate::replay) const BATCH: usize = 32 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::replay) struct Origin {
    /// Its position among all files.
    pub(in crate::replay) file: usize,
    pub(in crate::replay) split: usize,
    /// From 0 within its split. Records that cannot be read count too, so that mending one moves no other.
    pub(in crate::replay) index: u64,
    pub(in crate::replay) spot: Spot,
}

#[derive(Debug)]
pub(in crate::replay) struct Record {
    pub(in crate::replay) origin: Origin,
    pub(in crate::replay) payload: Payload,
    pub(in crate::replay) size: usize,
}

enum Message {
    Records(Vec<Record>),
    Damage(Box<Finding>),
    /// A file's position and its number of records.
    Whole(usize, u64),
    Cancelled,
}

/// The records in the order of their files.
pub(in crate::replay) struct Records {
    messages: Receiver<Message>,
    reader: Option<JoinHandle<()>>,
    ready: VecDeque<Record>,
    /// What has kept files from being read whole, so far.
    pub(in crate::replay) damage: Vec<Finding>,
    /// The files that were whole and had no record.
    pub(in crate::replay) empty: Vec<usize>,
    pub(in crate::replay) is_cancelled: bool,
}

impl Records {
    /// The thread ends once this is dropped and it has the next batch ready.
    pub(in crate::replay) fn open(files: Arc<[File]>, key: Option<&str>, run: &RunOptions) -> Result<Self, Error> {
        let (sender, messages) = sync_channel(4);
        let (key, run) = (key.unwrap_or("text").to_owned(), run.clone());
        let read = move || {
            let meter = Meter::new(&run, files.iter().map(|file| file.size).sum());
            let (mut indices, mut is_wanted) = ([0; 3], true);
            for (position, file) in files.iter().enumerate() {
                let (mut batch, mut bytes, first) = (Vec::new(), 0, indices[file.split]);
                let ending = file.read(&key, &meter, &mut |spot, payload, size| {
                    let origin = Origin { file: position, split: file.split, index: indices[file.split], spot };
                    indices[file.split] += 1;
                    batch.push(Record { origin, payload, size });
                    bytes += size + 64;
                    if bytes >= BATCH {
                        (is_wanted, bytes) = (sender.send(Message::Records(std::mem::take(&mut batch))).is_ok(), 0);
                    }
                    is_wanted && meter.check().is_ok()
                });
                let last =
                    ending.map_or_else(Message::Damage, |()| Message::Whole(position, indices[file.split] - first));
                if meter.check().is_err() {
                    return drop(sender.send(Message::Cancelled));
                }
                if sender.send(Message::Records(batch)).and_then(|()| sender.send(last)).is_err() {
                    return;
                }
            }
        };
        let started = thread::Builder::new().name("mlvet-reader".to_owned()).spawn(read);
        let reader = started.map_err(|error| Error::InvalidOption(format!("cannot start a thread: {error}")))?;
        Ok(Records {
            messages,
            reader: Some(reader),
            ready: VecDeque::new(),
            damage: Vec::new(),
            empty: Vec::new(),
            is_cancelled: false,
        })
    }

    /// Returns whether there may be more.
    fn receive(&mut self) -> bool {
        match self.messages.recv() {
            Ok(Message::Records(batch)) => self.ready.extend(batch),
            Ok(Message::Damage(finding)) => self.damage.push(*finding),
            Ok(Message::Whole(file, count)) => self.empty.extend((count == 0).then_some(file)),
            Ok(Message::Cancelled) => self.is_cancelled = true,
            Err(_) => {
                // A reader that has panicked must not look like the end of the data.
                self.reader.take().map(JoinHandle::join).transpose().unwrap_or_else(|panic| resume_unwind(panic));
                return false;
            }
        }
        true
    }

    /// The next records, up to `count` or 8 MiB, which are not used up.
    pub(in crate::replay) fn peek(&mut self, count: usize) -> impl Iterator<Item = &Record> {
        while self.ready.len() < count && self.ready.iter().map(|it| it.size).sum::<usize>() < 8 << 20 && self.receive()
        {
        }
        self.ready.iter().take(count)
    }
}

impl Iterator for Records {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        while self.ready.is_empty() && self.receive() {}
        self.ready.pop_front()
    }
}

/// Draws each record at random from a buffer, within its split.
///
/// Saved states depend on this order, so neither the generator nor the draws may ever change.
pub(in crate::replay) struct Shuffled {
    pub(in crate::replay) records: Records,
    buffer: Vec<Record>,
    capacity: usize,
    state: u64,
}

impl Shuffled {
    pub(in crate::replay) fn new(records: Records, capacity: Option<NonZeroUsize>, seed: u64, epoch: u64) -> Self {
        let (capacity, state) = (capacity.map_or(1, NonZeroUsize::get), mix(seed) ^ mix(mix(epoch)));
        Shuffled { records, buffer: Vec::new(), capacity, state }
    }

    pub(in crate::replay) fn is_drained(&mut self) -> bool {
        self.buffer.is_empty() && self.records.peek(1).next().is_none()
    }
}

/// One step of SplitMix64.
fn mix(state: u64) -> u64 {
    let bits = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Iterator for Shuffled {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        while self.buffer.len() < self.capacity {
            let split = self.buffer.first().map(|record| record.origin.split);
            if !self.records.peek(1).any(|next| split.is_none_or(|split| split == next.origin.split)) {
                break;
            }
            self.buffer.extend(self.records.next());
        }
        self.state = mix(self.state);
        let drawn = (u128::from(self.state) * self.buffer.len() as u128) >> 64;
        (!self.buffer.is_empty()).then(|| self.buffer.swap_remove(drawn as usize))
    }
}
