//! Reads one small integer tensor from a file of `torch.save`, with no Python and no libtorch.
//!
//! The file is a zip archive with one folder. `data.pkl` in it describes the tensor as a view of a
//! storage, and `data/KEY` holds that storage's bytes.

mod pickle;

use std::collections::HashMap;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use self::pickle::{Id, Object, Pickle};
use super::magic::Foreign;

/// The most bytes in the file, and in its members once unpacked.
pub(crate) const MAX_BYTES: u64 = 16 << 20;
const MAX_PICKLE: usize = 1 << 18;
/// The most elements in the tensor. A stride of 0 can claim any number from a few bytes.
pub(crate) const MAX_ELEMENTS: u64 = 1 << 17;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Tensor {
    pub(crate) shape: Vec<u64>,
    /// In C order.
    pub(crate) values: Vec<i64>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The file is no sound torch archive; the text says why.
    Malformed(String),
    Foreign(Foreign),
    /// It is a bare pickle, as PyTorch wrote before 1.6.
    Legacy,
    /// Loading it would import this name.
    Forbidden(Vec<u8>),
    /// It holds this in place of one integer tensor.
    Other(String),
    TooLarge,
}

#[derive(Clone, Copy)]
enum Element {
    Integer { width: usize, signed: bool },
    Other(&'static str),
}

/// The element type that a storage class or dtype of `torch` stands for.
fn element(name: &str) -> Option<Element> {
    let integer = |width, signed| Element::Integer { width, signed };
    Some(match name {
        "LongStorage" => integer(8, true),
        "IntStorage" => integer(4, true),
        "ShortStorage" => integer(2, true),
        "CharStorage" => integer(1, true),
        "ByteStorage" => integer(1, false),
        "uint16" => integer(2, false),
        "uint32" => integer(4, false),
        "uint64" => integer(8, false),
        "DoubleStorage" => Element::Other("float64"),
        "FloatStorage" => Element::Other("float32"),
        "HalfStorage" => Element::Other("float16"),
        "BFloat16Storage" => Element::Other("bfloat16"),
        "BoolStorage" => Element::Other("bool"),
        "ComplexFloatStorage" | "ComplexDoubleStorage" => Element::Other("complex"),
        "float8_e4m3fn" | "float8_e5m2" => Element::Other("float8"),
        _ => return None,
    })
}

fn malformed(why: impl Into<String>) -> Refusal {
    Refusal::Malformed(why.into())
}

pub(crate) fn read(bytes: &[u8]) -> Result<Tensor, Refusal> {
    match (bytes, Foreign::of(bytes)) {
        _ if bytes.len() as u64 > MAX_BYTES => return Err(Refusal::TooLarge),
        (_, Some(Foreign::Zip)) => {}
        (_, Some(foreign)) => return Err(Refusal::Foreign(foreign)),
        ([], _) => return Err(malformed("the file is empty")),
        ([0x80, 2..=5, ..], _) => {
            return Err(pickle::read(bytes)
                .err()
                .filter(|it| matches!(it, Refusal::Forbidden(_)))
                .unwrap_or(Refusal::Legacy));
        }
        _ => return Err(malformed("the file is no zip archive")),
    }
    let members = members(bytes)?;
    let member = |name: &[u8]| {
        members.get(name).ok_or_else(|| malformed(format!("the archive has no `{}`", String::from_utf8_lossy(name))))
    };
    let pickled = member(b"data.pkl")?;
    if pickled.len() > MAX_PICKLE {
        return Err(Refusal::TooLarge);
    }
    let pickle = pickle::read(pickled)?;
    let view = View::of(&pickle)?;
    member(b".data/version").or_else(|_| member(b"version"))?;
    let big_endian = member(b"byteorder").is_ok_and(|order| order == b"big");
    view.gather(member(&[b"data/", view.key].concat())?, big_endian)
}

/// The archive's files by their names below its folder, each checked against its CRC.
fn members(bytes: &[u8]) -> Result<HashMap<Vec<u8>, Vec<u8>>, Refusal> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))
        .map_err(|_| malformed("the zip archive has no directory at its end, so it was cut short or damaged"))?;
    let (mut members, mut room) = (HashMap::new(), MAX_BYTES);
    for index in 0..archive.len() {
        let mut member =
            archive.by_index(index).map_err(|error| malformed(format!("the zip archive is damaged: {error}")))?;
        let name = member.name_raw().splitn(2, |&byte| byte == b'/').nth(1).unwrap_or_default().to_vec();
        room = room.checked_sub(member.size()).ok_or(Refusal::TooLarge)?;
        let (size, mut content) = (member.size(), Vec::new());
        // `torch.serialization.set_crc32_options(False)` writes zeros for the checksums.
        let is_sound = member.by_ref().take(size + 1).read_to_end(&mut content).is_ok() || member.crc32() == 0;
        if !is_sound || content.len() as u64 != size {
            let name = String::from_utf8_lossy(&name);
            return Err(malformed(format!(
                "`{name}` in the zip archive does not match its CRC checksum or its length"
            )));
        }
        members.insert(name, content);
    }
    Ok(members)
}

/// A tensor as a view of a storage. All numbers count elements.
struct View<'a> {
    key: &'a [u8],
    width: usize,
    signed: bool,
    /// The size that the pickle gives the storage.
    storage_bytes: u128,
    offset: u64,
    shape: Vec<u64>,
    strides: Vec<u64>,
}

impl<'a> View<'a> {
    fn of(pickle: &Pickle<'a>) -> Result<Self, Refusal> {
        let objects = &pickle.objects;
        let apply = |name: Id, arguments: Id| match (&objects[name], &objects[arguments]) {
            (Object::Name(name), Object::Tuple(arguments)) => Some((*name, &arguments[..])),
            _ => None,
        };
        let call = |id: Id| {
            let Object::Call(name, arguments) = objects[id] else { return None };
            match apply(name, arguments)? {
                // A tensor with attributes of its own.
                ("_rebuild_from_type_v2", &[builder, _type, arguments, _attributes]) => apply(builder, arguments),
                plain => Some(plain),
            }
        };
        let root = match call(pickle.root) {
            Some(("_rebuild_parameter", [tensor, ..])) => *tensor,
            _ => pickle.root,
        };
        let Some((builder, arguments)) = call(root).filter(|(name, _)| name.contains("_tensor")) else {
            return Err(Refusal::Other(
                match objects[root] {
                    Object::Integer(_) => "an int",
                    Object::Text(_) => "a string",
                    Object::Tuple(_) => "a tuple",
                    Object::Other(what) => what,
                    _ if matches!(call(root), Some(("OrderedDict", _))) => "a dict",
                    _ => "another object",
                }
                .to_owned(),
            ));
        };

        let size = |id: &Id| if let Object::Integer(size @ 0..) = objects[*id] { Some(size as u64) } else { None };
        let tuple = |id: &Id| if let Object::Tuple(items) = &objects[*id] { Some(&items[..]) } else { None };
        let sizes = |id: &Id| tuple(id)?.iter().map(size).collect::<Option<Vec<_>>>();
        let view = || {
            let [storage, offset, shape, strides, _requires_grad, _hooks, rest @ ..] = arguments else { return None };
            let Object::Persistent(storage) = objects[*storage] else { return None };
            let [_, class, key, _device, length] = tuple(&storage)? else { return None };
            // The newer dtypes have an untyped storage, whose length counts bytes, and name the type last.
            let is_typed = builder != "_rebuild_tensor_v3";
            let (Object::Name(dtype), Object::Text(key)) =
                (&objects[*if is_typed { class } else { rest.first()? }], &objects[*key])
            else {
                return None;
            };
            let (width, signed) = match element(dtype)? {
                Element::Integer { width, signed } => (width, signed),
                Element::Other(dtype) => return Some(Err(Refusal::Other(format!("a {dtype} tensor")))),
            };
            let storage_bytes = u128::from(size(length)?) * if is_typed { width as u128 } else { 1 };
            let (offset, shape, strides) = (size(offset)?, sizes(shape)?, sizes(strides)?);
            (shape.len() == strides.len() && shape.len() <= 64).then_some(Ok(View {
                key,
                width,
                signed,
                storage_bytes,
                offset,
                shape,
                strides,
            }))
        };
        view().unwrap_or_else(|| {
            Err(malformed("its pickle gives the tensor no valid storage, offset, shape and strides"))
        })
    }

    fn gather(&self, storage: &[u8], big_endian: bool) -> Result<Tensor, Refusal> {
        if self.storage_bytes != storage.len() as u128 {
            let (found, claimed) = (storage.len(), self.storage_bytes);
            return Err(malformed(format!("the storage has {found} bytes, and its pickle says {claimed}")));
        }
        let count = self.shape.iter().fold(1, |count: u64, &size| count.saturating_mul(size));
        let axes = || self.shape.iter().zip(&self.strides);
        let last = axes().fold(self.offset, |last, (size, stride)| {
            last.saturating_add(size.saturating_sub(1).saturating_mul(*stride))
        });
        let available = (storage.len() / self.width) as u64;
        if count > 0 && last >= available {
            let View { shape, strides, offset, .. } = self;
            return Err(malformed(format!(
                "shape {shape:?} with strides {strides:?} and offset {offset} does not fit its storage of \
                 {available} elements"
            )));
        }
        if count > MAX_ELEMENTS {
            return Err(Refusal::TooLarge);
        }
        let value = |mut flat: u64| {
            let mut index = self.offset;
            for (size, stride) in axes().rev() {
                index += flat % size * stride;
                flat /= size;
            }
            let bytes = &storage[index as usize * self.width..][..self.width];
            let join = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
            let bits = if big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rev().fold(0, join) };
            let unused = 64 - 8 * self.width;
            if self.signed { (bits << unused) as i64 >> unused } else { i64::try_from(bits).unwrap_or(i64::MAX) }
        };
        Ok(Tensor { shape: self.shape.clone(), values: (0..count).map(value).collect() })
    }
}
