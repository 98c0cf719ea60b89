//! Opens an archive as `np.load` would, and reads its directory and headers but no values.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::read::{ZipFile, ZipReadOptions};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::ARRAYS;
use crate::input::magic::Foreign;
use crate::input::npy::Header;
use crate::report::words::{number, quoted};
use crate::report::{Finding, Place, rules};
use crate::run::walk;

rules! {
    NOT_AN_ARCHIVE = "dataset/not-an-archive", Error, Dataset,
    what: "The file is no `.npz` archive. The finding says what it is instead, such as a lone `.npy`, HDF5, an error \
           page or a Git LFS pointer.",
    why: "`np.load` fails, often with a misleading word about pickled data.";

    TRUNCATED = "dataset/truncated", Error, Dataset,
    what: "The file starts as a zip archive and has no directory at its end.",
    why: "The writer was stopped or the copy is incomplete. `np.load` says only \"File is not a zip file\".";

    CORRUPT = "dataset/corrupt", Error, Dataset,
    what: "A member of the archive does not unpack, or does not match its CRC checksum. Its values are then not \
     judged.",
    why: "Bytes changed after the file was written, and the loader stops with BadZipFile.";

    BAD_MEMBER = "dataset/bad-member", Error, Dataset,
    what: "A member has no valid `.npy` header, or more or fewer bytes than its header calls for.",
    why: "NumPy fails on a short member, and drops the rest of a long one without a word.";
}

pub(super) const COPY_AGAIN: &str =
    "copy the file again and compare checksums. If the source is damaged too, save it again.";

pub(super) type Zip = ZipArchive<BufReader<File>>;

/// One file in the archive.
#[derive(Clone, Debug)]
pub(super) struct Member {
    /// Its key for `np.load`: its name, less `.npy`.
    pub(super) key: String,
    /// Whether that is its whole name.
    is_bare: bool,
    pub(super) index: usize,
    /// Where its bytes start in the archive, if they are stored as they are.
    pub(super) stored_at: Option<u64>,
    pub(super) packed_size: u64,
    pub(super) size: u64,
    pub(super) crc: u32,
    pub(super) header: Option<Header>,
    /// Whether it can be read through. If not, a finding says why.
    pub(super) readable: bool,
    /// Whether its length agrees with its header.
    pub(super) complete: bool,
}

#[derive(Debug)]
pub(super) struct Archive {
    pub(super) path: PathBuf,
    /// Its size when its directory was read.
    pub(super) length: u64,
    pub(super) members: Vec<Member>,
    /// The members that the loader takes for [`ARRAYS`].
    pub(super) arrays: [Option<usize>; 3],
}

impl Member {
    /// The member as Python would index it.
    pub(super) fn place(&self) -> Place {
        Place::default().pointer(&self.key)
    }
}

pub(super) fn open_zip(path: &Path) -> Result<Zip, ZipError> {
    ZipArchive::new(BufReader::with_capacity(1 << 16, File::open(path)?))
}

/// The unpacked bytes of a member. The caller checks the CRC, so that it can name the cause.
pub(super) fn unpack(zip: &mut Zip, index: usize) -> Result<ZipFile<'_, BufReader<File>>, ZipError> {
    zip.by_index_with_options(index, ZipReadOptions::new().ignore_crc32(true))
}

impl Archive {
    /// Which of [`ARRAYS`] the loader takes the member at `index` for.
    pub(super) fn which(&self, index: usize) -> Option<usize> {
        self.arrays.iter().position(|&array| array == Some(index))
    }

    /// Adds the faults of single members to `findings`. An error is all that can be said.
    pub(super) fn open(path: &Path, findings: &mut Vec<Finding>) -> Result<Self, Box<Finding>> {
        let unreadable = |error: io::Error| walk::failure(path, &error);
        let (mut file, mut head) = (File::open(path).map_err(unreadable)?, Vec::new());
        file.by_ref().take(512).read_to_end(&mut head).map_err(unreadable)?;
        // NumPy goes by the first bytes, although a zip archive may start with anything.
        if !head.starts_with(b"PK\x03\x04") && !head.starts_with(b"PK\x05\x06") {
            return Err(not_an_archive(&head).into());
        }
        let length = file.metadata().map_err(unreadable)?.len();
        let mut zip = open_zip(path).map_err(|error| match error {
            ZipError::Io(error) if error.raw_os_error().is_some() => unreadable(error),
            _ => cut_or_damaged(&mut file, length),
        })?;
        // With its own directory gone, the search for one can find that of a zip inside a member.
        if zip.offset() != 0 {
            return Err(cut_or_damaged(&mut file, length).into());
        }

        let mut members = Vec::new();
        for index in 0..zip.len() {
            members.extend(member(&mut zip, &mut file, length, index, findings));
        }
        // NumPy reads `seeds` sooner than `seeds.npy`, and of two with one name the later.
        let find =
            |name| (0..members.len()).filter(|&at| members[at].key == name).max_by_key(|&at| members[at].is_bare);
        let arrays = ARRAYS.map(find);
        Ok(Archive { path: path.to_owned(), length, members, arrays })
    }

    /// One of the three arrays, if it has a header.
    pub(super) fn array(&self, which: usize) -> Option<(&Member, &Header)> {
        let member = &self.members[self.arrays[which]?];
        Some((member, member.header.as_ref()?))
    }
}

fn not_an_archive(head: &[u8]) -> Finding {
    let save = "`np.savez(path, seeds=..., targets=..., climate=...)`";
    let (what, fix) = match (Foreign::of(head), head) {
        (Some(Foreign::Npy), _) => {
            (Foreign::Npy.name(), format!("`np.save` writes one array. Write all three with {save}."))
        }
        (Some(foreign @ (Foreign::Hdf5 | Foreign::NetCdf)), _) => {
            (foreign.name(), format!("read its variables with xarray or h5py, and write them with {save}."))
        }
        (Some(foreign), _) if foreign != Foreign::Utf16 => (foreign.name(), foreign.fix().to_owned()),
        (_, []) => {
            ("empty", "the writer was stopped, or the disk or quota was full. Save or copy it again.".to_owned())
        }
        _ if b"PK\x03\x04".starts_with(head) => {
            return TRUNCATED.finding("the file is cut short in its first bytes", COPY_AGAIN);
        }
        (_, [0x80, 2..=5, ..]) => ("a Python pickle", format!("write the arrays with {save}.")),
        _ => ("in an unknown format", format!("check the path, or write the arrays with {save}.")),
    };
    NOT_AN_ARCHIVE.finding(format!("the file is {what}, not an `.npz` archive"), fix)
}

fn cut_or_damaged(file: &mut File, length: u64) -> Finding {
    const END_RECORD: i64 = 22;
    let mut signature = [0; 4];
    let read = file.seek(SeekFrom::End(-END_RECORD)).and_then(|_| file.read_exact(&mut signature));
    if read.is_ok() && signature == *b"PK\x05\x06" {
        return CORRUPT.finding("the directory at the end of the zip archive is damaged", COPY_AGAIN);
    }
    TRUNCATED.finding(
        format!("the file is cut short: it ends after {} bytes, before the zip archive's directory", number(length)),
        "copy the file again. If the source is short too, `np.savez` was stopped or the disk was full: save it again.",
    )
}

fn member(zip: &mut Zip, file: &mut File, length: u64, index: usize, findings: &mut Vec<Finding>) -> Option<Member> {
    let entry = zip.by_index_data(index).ok()?;
    let (name, header_start, method) = (entry.name_raw().to_vec(), entry.header_start(), entry.compression());
    let (is_folder, is_encrypted) = (entry.is_dir() && entry.size() == 0, entry.encrypted());
    let text = String::from_utf8_lossy(&name);
    let mut member = Member {
        key: text.strip_suffix(".npy").unwrap_or(&text).to_owned(),
        is_bare: !text.ends_with(".npy"),
        index,
        stored_at: None,
        packed_size: entry.compressed_size(),
        size: entry.size(),
        crc: entry.crc32(),
        header: None,
        readable: false,
        complete: false,
    };
    if is_folder {
        return None;
    }
    let (key, place) = (quoted(&member.key), member.place());
    let mut report = |finding: Finding| findings.push(finding.at(place.clone()));

    let is_stored = method == CompressionMethod::Stored;
    let fits = |start: &u64| start.checked_add(member.packed_size).is_some_and(|end| end <= length);
    let start = data_start(file, header_start, &name).filter(fits);
    if start.is_none() || (is_stored && !is_encrypted && member.size != member.packed_size) {
        report(CORRUPT.finding(
            format!("the archive's directory gives {key} a place or size that the file does not hold"),
            COPY_AGAIN,
        ));
        return Some(member);
    }
    let Ok(mut bytes) = unpack(zip, index) else {
        let how = if is_encrypted {
            "is encrypted".to_owned()
        } else {
            format!("is packed with {method}, which Python does not unpack")
        };
        report(
            CORRUPT.finding(format!("{key} {how}"), "unpack the archive, and pack it again with `zip` or `np.savez`."),
        );
        return Some(member);
    };
    (member.stored_at, member.readable) = (start.filter(|_| is_stored), true);
    match Header::read(&mut bytes) {
        Ok(header) => {
            let wanted = header.file_size().unwrap_or(member.size);
            member.complete = wanted == member.size && wanted < u64::MAX;
            if !member.complete {
                let (shape, dtype) = (&header.shape, header.dtype.name());
                let [found, wanted] = [member.size, wanted].map(|size| number(size.saturating_sub(header.length)));
                let message =
                    format!("{key} has {found} bytes of values, and {dtype} of shape {shape:?} takes {wanted}");
                report(BAD_MEMBER.finding(
                    message,
                    "the array was changed before it was packed, or its writer's header is wrong. Save it again.",
                ));
            }
            member.header = Some(header);
        }
        Err(why) if ARRAYS.contains(&member.key.as_str()) => {
            report(BAD_MEMBER.finding(format!("{key} {why}"), "save the archive again with `np.savez`."));
        }
        // The loader never opens other members, so they may hold anything.
        Err(_) => {}
    }
    Some(member)
}

/// Where a member's bytes start. As in Python, its own header must repeat the directory's name.
fn data_start(file: &mut File, header_start: u64, name: &[u8]) -> Option<u64> {
    const FIXED: usize = 30;
    let mut header = vec![0; FIXED + name.len()];
    file.seek(SeekFrom::Start(header_start)).and_then(|_| file.read_exact(&mut header)).ok()?;
    let field = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
    // Some tools give a name that is not ASCII a second spelling, in an extra field.
    let same_name = !name.is_ascii() || (field(26) == name.len() && header[FIXED..] == *name);
    (header.starts_with(b"PK\x03\x04") && same_name).then(|| header_start + (FIXED + field(26) + field(28)) as u64)
}
