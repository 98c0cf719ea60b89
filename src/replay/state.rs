//! The saved position of a stream, and the output that goes with it.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::engine::Engine;
use super::model;
use super::options::{Mask, ReplayOptions};
use super::source::File;
use crate::report::Error;
use crate::run::output::{Pending, Target, write_whole};

const VERSION: u32 = 1;
/// How much work a kill can cost.
const INTERVAL: Duration = Duration::from_secs(1);

/// Where a stream is. The order of the records follows from the data and the settings, so a count is enough.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(super) struct State {
    version: u32,
    /// The records that have been drawn.
    pub(super) position: u64,
    epoch: u64,
    /// Digests, in hexadecimal because a JSON number may lose bits.
    data: String,
    settings: String,
    /// Whether a prompt is masked although the mask is `all`, which `settings` does not cover. Older states do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    masks_prompt: Option<bool>,
    /// The records among them that had an error.
    pub(super) errors: u64,
    /// The length and the digest of the output so far, if there is one.
    output: Option<(u64, String)>,
}

#[derive(Deserialize, Serialize)]
struct Document<T> {
    source_dataset: T,
}

fn hash(digest: &mut Xxh3, mut reader: impl Read) -> io::Result<u64> {
    let (mut buffer, mut total) = (vec![0; 1 << 18], 0);
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(total),
            length => {
                digest.update(&buffer[..length]);
                total += length as u64;
            }
        }
    }
}

impl State {
    /// The start of a stream. It reads every file, whose content and not whose name is its identity.
    pub(super) fn start(files: &[File], engine: &Engine, options: &ReplayOptions) -> Result<Self, Error> {
        let mut data = Xxh3::new();
        for file in files {
            if file.is_stream {
                return Err(Error::InvalidOption("a pipe cannot be resumed; save it to a file first".to_owned()));
            }
            let length = fs::File::open(&file.path).and_then(|reader| hash(&mut data, reader));
            let length = length.map_err(|source| Error::Input { path: file.path.clone(), source })?;
            data.update(&[length.to_le_bytes(), (file.split as u64).to_le_bytes()].concat());
        }
        let order = serde_json::json!([engine.digest(), options.shuffle_buffer, options.seed]).to_string();
        let [data, settings] = [data.digest(), xxh3_64(order.as_bytes())].map(|digest| format!("{digest:016x}"));
        let masks_prompt = (engine.settings.mask == Mask::All).then(|| options.masks_prompt());
        Ok(State {
            version: VERSION,
            position: 0,
            epoch: options.epoch,
            data,
            settings,
            masks_prompt,
            errors: 0,
            output: None,
        })
    }

    /// The state in `text`, if it is of the same stream as this one. Otherwise, why not.
    pub(super) fn resume(&self, text: &[u8]) -> Result<Self, String> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let version = serde_json::from_slice::<serde_json::Value>(text)
            .ok()
            .and_then(|it| it["source_dataset"]["version"].as_u64());
        if version.is_some_and(|version| version > VERSION.into()) {
            return Err("a later version of mlvet wrote it".to_owned());
        }
        let saved = serde_json::from_slice::<Document<State>>(text)
            .map_err(|it| format!("it is no state of mlvet's: {it}"))?
            .source_dataset;
        match () {
            _ if saved.data != self.data => Err("it is from other data".to_owned()),
            _ if saved.epoch != self.epoch => Err(format!("it is from epoch {}", saved.epoch)),
            _ if saved.settings != self.settings
                || saved.masks_prompt.is_some_and(|it| Some(it) != self.masks_prompt) =>
            {
                Err("it is from other settings, or another tokenizer or template".to_owned())
            }
            _ => Ok(saved),
        }
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string_pretty(&Document { source_dataset: self }).unwrap_or_default() + "\n"
    }
}

enum Output {
    /// With no state, it takes its name only when it is whole.
    Whole(Pending),
    /// With one, it grows in place, and the state says how much of it counts.
    Growing { file: BufWriter<fs::File>, length: u64, digest: Box<Xxh3> },
}

/// The output and the state of one run, kept in step.
pub(super) struct Journal {
    output: Option<(PathBuf, Output)>,
    state: Option<(PathBuf, State)>,
    saved: Instant,
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Output { path: path.to_owned(), source }
}

/// Refuses outputs that would replace an input, or each other.
pub(super) fn check_paths(options: &ReplayOptions, files: &[File]) -> Result<(), Error> {
    let model = options.tokenizer.iter().flat_map(|name| model::files(name.as_ref()));
    let others = options.chat_template.iter().map(PathBuf::from).chain(options.run.config.path().map(Path::to_owned));
    let read = files.iter().map(|file| file.path.clone()).chain(model).chain(others).filter(|path| path.exists());
    options.run.spare(read.clone())?;
    let mut taken: Vec<_> = read.map(|path| Target::of(&path)).collect();
    for path in [&options.output, &options.state].into_iter().flatten() {
        if taken.contains(&Target::of(path)) {
            return Err(Error::InvalidOption(format!(
                "`{}` is also an input or another output; write it elsewhere",
                path.display()
            )));
        }
        if path.exists() && !path.is_file() {
            return Err(Error::InvalidOption(format!("`{}` is not a regular file", path.display())));
        }
        taken.push(Target::of(path));
    }
    Ok(())
}

impl Journal {
    pub(super) fn open(options: &ReplayOptions, files: &[File], engine: &Engine) -> Result<Self, Error> {
        let mut journal = Journal { output: None, state: None, saved: Instant::now() };
        let Some(path) = &options.state else {
            let open = |path: &PathBuf| {
                Ok::<_, Error>((path.clone(), Output::Whole(Pending::new(path).map_err(cannot_write(path))?)))
            };
            return Ok(Journal { output: options.output.as_ref().map(open).transpose()?, ..journal });
        };
        let refuse = |why: String| {
            Error::InvalidOption(format!("cannot resume from `{}`: {why}. Delete it to start again", path.display()))
        };
        let start = State::start(files, engine, options)?;
        let mut text = Vec::new();
        let state = match fs::File::open(path).and_then(|file| file.take(1 << 20).read_to_end(&mut text)) {
            Ok(_) => start.resume(&text).map_err(refuse)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => start,
            Err(error) => return Err(refuse(error.to_string())),
        };
        match (&options.output, &state.output) {
            (None, Some(_)) => return Err(refuse("it was saved with --output".to_owned())),
            (Some(_), None) if state.position > 0 => return Err(refuse("it was saved without --output".to_owned())),
            (None, None) => {}
            (Some(output), saved) => {
                let (length, mut digest) = (saved.as_ref().map_or(0, |(length, _)| *length), Box::new(Xxh3::new()));
                let lacks = || refuse(format!("`{}` does not hold what was written before", output.display()));
                if length > 0 && !output.exists() {
                    return Err(lacks());
                }
                let file = OpenOptions::new()
                    .read(true)
                    .append(true)
                    .create(true)
                    .open(output)
                    .map_err(cannot_write(output))?;
                hash(&mut digest, (&file).take(length)).map_err(cannot_write(output))?;
                if saved.as_ref().is_some_and(|(_, saved)| *saved != format!("{:016x}", digest.digest())) {
                    return Err(lacks());
                }
                // What a killed run wrote after its last save is written again.
                file.set_len(length).map_err(cannot_write(output))?;
                journal.output = Some((output.clone(), Output::Growing { file: BufWriter::new(file), length, digest }));
            }
        }
        journal.state = Some((path.clone(), state));
        journal.save().map(|()| journal)
    }

    pub(super) fn state(&self) -> Option<&State> {
        self.state.as_ref().map(|(_, state)| state)
    }

    /// Adds the `lines` of some `records`, of which `errors` had one.
    pub(super) fn advance(&mut self, lines: &[u8], records: u64, errors: u64) -> Result<(), Error> {
        match &mut self.output {
            Some((path, Output::Whole(file))) => file.write_all(lines).map_err(cannot_write(path))?,
            Some((path, Output::Growing { file, length, digest })) => {
                file.write_all(lines).map_err(cannot_write(path))?;
                digest.update(lines);
                *length += lines.len() as u64;
            }
            None => {}
        }
        if let Some((_, state)) = &mut self.state {
            (state.position, state.errors) = (state.position + records, state.errors + errors);
        }
        if self.saved.elapsed() >= INTERVAL { self.save() } else { Ok(()) }
    }

    /// The output reaches the disk before the state that counts it.
    pub(super) fn save(&mut self) -> Result<(), Error> {
        let Some((path, state)) = &mut self.state else { return Ok(()) };
        if let Some((output, Output::Growing { file, length, digest })) = &mut self.output {
            file.flush().and_then(|()| file.get_ref().sync_data()).map_err(cannot_write(output))?;
            state.output = Some((*length, format!("{:016x}", digest.digest())));
        }
        write_whole(path, |out| out.write_all(state.to_json().as_bytes())).map_err(cannot_write(path))?;
        self.saved = Instant::now();
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.save()?;
        match self.output {
            Some((path, Output::Whole(file))) => file.finish().map_err(cannot_write(&path)),
            _ => Ok(()),
        }
    }
}
