//! A data set behind its transform, for a program that wants the samples themselves.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use super::collect::placed;
use super::engine::{Engine, Outcome};
use super::judge;
use super::options::ReplayOptions;
use super::sample::Sample;
use super::source::stream::{Record, Records, Shuffled};
use super::source::{self, File};
use super::state::State;
use crate::report::words::counted;
use crate::report::{Error, Finding, rules};

rules! {
    OUT_OF_RANGE = "replay/index-out-of-range", Error, Configuration,
    what: "`--index` names no record.",
    why: "Nothing was checked.";
}

/// The record at `index`, or the finding that there is none. Files are read from their start.
pub(super) fn locate(files: &Arc<[File]>, options: &ReplayOptions, index: i64) -> Result<Record, Error> {
    let open = || Records::open(files.clone(), options.text_key.as_deref(), &options.run);
    let (mut records, mut count) = (open()?, 0);
    let mut counting = records.by_ref().inspect(|_| count += 1);
    let back = index.unsigned_abs() as usize;
    let found = match usize::try_from(index) {
        Ok(index) => counting.nth(index),
        // Reading twice is better than holding many records, where it can be done.
        Err(_) if back > 1000 && files.iter().all(|file| !file.is_stream) => {
            counting.count().checked_sub(back).map(|index| open().map(|mut it| it.nth(index))).transpose()?.flatten()
        }
        Err(_) => {
            let mut last = VecDeque::new();
            for record in counting {
                last.push_back(record);
                last.drain(..last.len().saturating_sub(back));
            }
            last.pop_front().filter(|_| last.len() + 1 == back)
        }
    };
    match found {
        _ if records.is_cancelled => Err(Error::Cancelled),
        // Damage before a record, or before the end that it is counted from, has moved it.
        _ if !records.damage.is_empty() => Err(Error::Rejected { findings: records.damage }),
        Some(record) => Ok(record),
        None => {
            let message = format!(
                "the index {index} is out of range: there {} {}",
                if count == 1 { "is" } else { "are" },
                counted(count, "record")
            );
            let finding = OUT_OF_RANGE.finding(message, "count from 0 at the start, or from -1 at the end.");
            Err(Error::Rejected {
                findings: vec![files.iter().take(1).fold(finding, |it, file| it.in_file(&file.path))],
            })
        }
    }
}

/// One split's records behind their transform: by index, or as a stream that can be resumed.
///
/// ```
/// use mlvet::{ReplayOptions, TransformDataset};
///
/// let mut options = ReplayOptions::new(["samples/chat/train.jsonl"]);
/// options.tokenizer = Some("samples/chat/model".to_owned());
/// let [Some(train), None, None] = TransformDataset::open(&options)? else { panic!("only train was given") };
/// assert_eq!(train.get_item(-1)?.len(), 1);
///
/// let mut stream = train.stream()?;
/// assert_eq!(stream.next().transpose()?.map(|(index, _)| index), Some(0));
/// let mut resumed = train.resume(&stream.state()?)?;
/// assert_eq!(resumed.next().transpose()?.map(|(index, _)| index), Some(1));
/// # Ok::<(), mlvet::Error>(())
/// ```
#[derive(Clone)]
pub struct TransformDataset {
    engine: Arc<Engine>,
    files: Arc<[File]>,
    options: ReplayOptions,
}

impl fmt::Debug for TransformDataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransformDataset").field("files", &self.files).finish_non_exhaustive()
    }
}

impl TransformDataset {
    /// The training, validation and test splits of `options`, with `None` for one that is absent.
    /// The options that steer a run (`index`, `limit`, `fixed_loader`, `show`, `output`, `state`) are not used.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if a path, the tokenizer or the template cannot be used. A pipe is an invalid option.
    pub fn open(options: &ReplayOptions) -> Result<[Option<Self>; 3], Error> {
        let options = ReplayOptions { fixed_loader: false, ..options.clone() };
        let mut findings = Vec::new();
        let splits = [&options.train, &options.validation, &options.test];
        let splits =
            splits.map(|paths| Arc::<[File]>::from(source::discover(paths, &options.run.config, 0, &mut findings)));
        if !findings.is_empty() {
            return Err(Error::Rejected { findings });
        }
        if splits.iter().any(|files| files.iter().any(|file| file.is_stream)) {
            return Err(Error::InvalidOption("a pipe can be read only once; save it to a file first".to_owned()));
        }
        let Some(first) = splits.iter().find(|files| !files.is_empty()) else { return Ok([None, None, None]) };
        let mut records = Records::open(first.clone(), options.text_key.as_deref(), &options.run)?;
        let engine = Arc::new(Engine::for_records(&options, &mut records)?);
        Ok(splits.map(|files| {
            (!files.is_empty()).then(|| TransformDataset { engine: engine.clone(), files, options: options.clone() })
        }))
    }

    fn records(&self) -> Result<Records, Error> {
        Records::open(self.files.clone(), self.options.text_key.as_deref(), &self.options.run)
    }

    /// The number of records, which it reads the files to count.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if a file is damaged.
    pub fn count(&self) -> Result<u64, Error> {
        let mut records = self.records()?;
        let count = records.by_ref().count() as u64;
        ending(&mut records).map_or(Ok(count), Err)
    }

    /// The samples of one record: none, one or many. A negative `index` counts from the end. It
    /// reads the files up to that record, so use [`stream`](Self::stream) for many.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if there is no such record, or it cannot be transformed.
    pub fn get_item(&self, index: i64) -> Result<Vec<Sample>, Error> {
        self.samples(self.engine.apply(locate(&self.files, &self.options, index)?))
    }

    /// The one sample of a record, as a fixed loader takes it.
    ///
    /// # Errors
    ///
    /// As [`get_item`](Self::get_item), and if the record gives no sample or several.
    pub fn get(&self, index: i64) -> Result<Sample, Error> {
        let mut outcome = self.engine.apply(locate(&self.files, &self.options, index)?);
        if let Some(flaw) = judge::count(outcome.samples.len()).filter(|_| !outcome.has_failed) {
            outcome.flaws.push(flaw);
            outcome.has_failed = true;
        }
        self.samples(outcome).map(|mut samples| samples.swap_remove(0))
    }

    fn samples(&self, mut outcome: Outcome) -> Result<Vec<Sample>, Error> {
        let failure: Option<Finding> = outcome
            .flaws
            .pop()
            .filter(|_| outcome.has_failed)
            .map(|flaw| placed(flaw, outcome.origin, &self.files[outcome.origin.file]));
        failure.map_or(Ok(outcome.samples), |finding| Err(Error::Rejected { findings: vec![finding] }))
    }

    /// Sets the epoch of the streams that are opened from now on.
    pub fn set_epoch(&mut self, epoch: u64) {
        self.options.epoch = epoch;
    }

    /// The records that give any sample, in the source's order or that of the shuffle buffer.
    ///
    /// # Errors
    ///
    /// If no thread can be started to read them.
    pub fn stream(&self) -> Result<SampleStream, Error> {
        let records =
            Shuffled::new(self.records()?, self.options.shuffle_buffer, self.options.seed, self.options.epoch);
        Ok(SampleStream { dataset: self.clone(), records, position: 0, start: None })
    }

    /// The stream whose [`state`](SampleStream::state) that is.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] if the state is from other data, other settings or another epoch.
    pub fn resume(&self, state: &str) -> Result<SampleStream, Error> {
        let mut stream = self.stream()?;
        let saved = stream
            .start()?
            .resume(state.as_bytes())
            .map_err(|why| Error::InvalidOption(format!("cannot resume: {why}")))?;
        stream.position = stream.records.by_ref().take(saved.position as usize).count() as u64;
        Ok(stream)
    }
}

/// Why `records` have ended early, once.
fn ending(records: &mut Records) -> Option<Error> {
    if std::mem::take(&mut records.is_cancelled) {
        return Some(Error::Cancelled);
    }
    Some(std::mem::take(&mut records.damage)).filter(|it| !it.is_empty()).map(|findings| Error::Rejected { findings })
}

/// Each record's index in its source, with its samples. A record that fails is an error, and the stream goes on.
pub struct SampleStream {
    dataset: TransformDataset,
    records: Shuffled,
    position: u64,
    start: Option<State>,
}

impl fmt::Debug for SampleStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SampleStream").field("position", &self.position).finish_non_exhaustive()
    }
}

impl SampleStream {
    fn start(&mut self) -> Result<State, Error> {
        let TransformDataset { engine, files, options } = &self.dataset;
        let start = self.start.take().map_or_else(|| State::start(files, engine, options), Ok)?;
        Ok(self.start.insert(start).clone())
    }

    /// Its position, as the JSON text `{"source_dataset": ...}`.
    ///
    /// # Errors
    ///
    /// If a file cannot be read for its digest, which the first call takes.
    pub fn state(&mut self) -> Result<String, Error> {
        let mut state = self.start()?;
        state.position = self.position;
        Ok(state.to_json())
    }
}

impl Iterator for SampleStream {
    type Item = Result<(u64, Vec<Sample>), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        for record in self.records.by_ref() {
            self.position += 1;
            let index = record.origin.index;
            match self.dataset.samples(self.dataset.engine.apply(record)) {
                Ok(samples) if samples.is_empty() => {}
                result => return Some(result.map(|samples| (index, samples))),
            }
        }
        ending(&mut self.records.records).map(Err)
    }
}
