//! Reads what a pickle describes, without doing any of it.
//!
//! Only the few names that `torch.save` uses for a plain tensor are known, and they are only
//! recorded. Any other name ends the reading.

use std::collections::HashMap;

use super::Refusal;

/// An index into [`Pickle::objects`]. Objects refer to each other by index, so that neither
/// reading nor dropping them recurses.
pub(super) type Id = usize;

#[derive(Debug)]
pub(super) enum Object<'a> {
    Integer(i64),
    Text(&'a [u8]),
    Tuple(Vec<Id>),
    /// An allowed name, less its module.
    Name(&'a str),
    /// A name and its arguments.
    Call(Id, Id),
    /// A reference to a storage outside the pickle.
    Persistent(Id),
    /// Anything whose content does not matter, by what Python calls it.
    Other(&'static str),
}

pub(super) struct Pickle<'a> {
    pub(super) objects: Vec<Object<'a>>,
    pub(super) root: Id,
}

fn is_allowed(module: &str, name: &str) -> bool {
    match module {
        "torch._utils" => ["_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_parameter"].contains(&name),
        "torch_npu.utils.storage" => name == "_rebuild_npu_tensor",
        "torch._tensor" => name == "_rebuild_from_type_v2",
        "torch" | "torch.storage" => ["Tensor", "UntypedStorage"].contains(&name) || super::element(name).is_some(),
        "collections" => name == "OrderedDict",
        _ => false,
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    objects: Vec<Object<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Pickle<'_>, Refusal> {
    let mut reader = Reader { rest: bytes, objects: vec![], stack: vec![], marks: vec![], memo: HashMap::new() };
    loop {
        let offset = bytes.len() - reader.rest.len();
        let malformed = || Refusal::Malformed(format!("its pickle is malformed at byte {offset}"));
        match reader.take(1).ok_or_else(malformed)?[0] {
            b'.' => return Ok(Pickle { root: reader.stack.pop().ok_or_else(malformed)?, objects: reader.objects }),
            opcode @ (b'c' | b'i' | 0x93) => {
                let (module, name) = reader.name(opcode).ok_or_else(malformed)?;
                match (str::from_utf8(module), str::from_utf8(name)) {
                    (Ok(module), Ok(name)) if opcode != b'i' && is_allowed(module, name) => {
                        reader.push(Object::Name(name))
                    }
                    _ => return Err(Refusal::Forbidden([module, b".", name].concat())),
                }
            }
            0x82..=0x84 => return Err(Refusal::Forbidden(b"a code of copyreg's".to_vec())),
            opcode => reader.step(opcode).ok_or_else(malformed)?,
        }
    }
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    fn unsigned(&mut self, width: usize) -> Option<usize> {
        self.take(width)?
            .iter()
            .rev()
            .try_fold(0_usize, |value, &byte| Some(value.checked_mul(256)? + usize::from(byte)))
    }

    fn counted(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.unsigned(width)?;
        self.take(length)
    }

    fn line(&mut self) -> Option<&'a [u8]> {
        self.take(memchr::memchr(b'\n', self.rest)? + 1)?.strip_suffix(b"\n")
    }

    fn push(&mut self, object: Object<'a>) {
        self.stack.push(self.objects.len());
        self.objects.push(object);
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_to_mark(&mut self) -> Option<Vec<Id>> {
        let mark = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(mark)?)
    }

    /// The module and name of GLOBAL, INST or STACK_GLOBAL.
    fn name(&mut self, opcode: u8) -> Option<(&'a [u8], &'a [u8])> {
        if opcode != 0x93 {
            return Some((self.line()?, self.line()?));
        }
        let parts = self.pop(2)?;
        match (&self.objects[parts[0]], &self.objects[parts[1]]) {
            (Object::Text(module), Object::Text(name)) => Some((module, name)),
            _ => None,
        }
    }

    /// Runs one opcode of protocols 2 to 5 that names nothing. The comments are `pickletools`' names.
    fn step(&mut self, opcode: u8) -> Option<()> {
        let object = match opcode {
            b'K' => Object::Integer(self.unsigned(1)? as i64),       // BININT1
            b'M' => Object::Integer(self.unsigned(2)? as i64),       // BININT2
            b'J' => signed(self.take(4)?),                           // BININT
            0x8a => signed(self.counted(1)?),                        // LONG1
            b'X' | b'T' | b'B' => Object::Text(self.counted(4)?),    // BINUNICODE, BINSTRING, BINBYTES
            0x8c | b'U' | b'C' => Object::Text(self.counted(1)?),    // their SHORT_ forms
            b'G' => self.take(8).map(|_| Object::Other("a float"))?, // BINFLOAT
            b'N' => Object::Other("None"),
            0x88 | 0x89 => Object::Other("a bool"),
            b']' => Object::Other("a list"),
            b'}' => Object::Other("a dict"),
            0x8f => Object::Other("a set"),
            b')' => Object::Tuple(Vec::new()),
            0x85..=0x87 => Object::Tuple(self.pop(usize::from(opcode - 0x84))?), // TUPLE1 to TUPLE3
            b't' => Object::Tuple(self.pop_to_mark()?),
            b'R' => self.pop(2).map(|parts| Object::Call(parts[0], parts[1]))?, // REDUCE
            b'Q' => Object::Persistent(self.stack.pop()?),                      // BINPERSID
            _ => return self.rearrange(opcode),
        };
        self.push(object);
        Some(())
    }

    /// Runs an opcode that makes no object.
    fn rearrange(&mut self, opcode: u8) -> Option<()> {
        match opcode {
            0x80 => _ = self.take(1)?, // PROTO
            0x95 => _ = self.take(8)?, // FRAME
            b'(' => self.marks.push(self.stack.len()),
            b'a' | b'b' => _ = self.pop(1)?,               // APPEND, BUILD
            b's' => _ = self.pop(2)?,                      // SETITEM
            b'e' | b'u' | 0x90 => _ = self.pop_to_mark()?, // APPENDS, SETITEMS, ADDITEMS
            b'q' | b'r' | 0x94 => {
                // BINPUT, LONG_BINPUT, MEMOIZE
                let key =
                    if opcode == 0x94 { self.memo.len() } else { self.unsigned(if opcode == b'q' { 1 } else { 4 })? };
                self.memo.insert(key, *self.stack.last()?);
            }
            b'h' | b'j' => {
                // BINGET, LONG_BINGET
                let key = self.unsigned(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key)?);
            }
            _ => return None,
        }
        Some(())
    }
}

/// A little-endian two's complement number.
fn signed(bytes: &[u8]) -> Object<'static> {
    if bytes.len() > 8 {
        return Object::Other("an int");
    }
    let sign = bytes.last().map_or(0, |&byte| i64::from(byte as i8 >> 7));
    Object::Integer(bytes.iter().rev().fold(sign, |value, &byte| value << 8 | i64::from(byte)))
}
