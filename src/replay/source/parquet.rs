//! Parquet rows as records.

use minijinja::Value;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};

use super::{File, Payload, Sink, Spot};
use crate::run::{Meter, guard};

pub(super) fn read(file: &File, meter: &Meter, sink: Sink) -> Result<(), String> {
    if file.is_stream {
        return Err("it is a stream".to_owned());
    }
    // The crate's row reader panics on some damage, and on a few types that it lacks.
    let result = guard::contain(|| read_rows(file, meter, sink).map_err(|error| error.to_string()));
    result.unwrap_or_else(|| Err("its pages do not fit its schema, or it has a type that is not supported".to_owned()))
}

fn read_rows(file: &File, meter: &Meter, sink: Sink) -> Result<(), Box<dyn std::error::Error>> {
    let reader = SerializedFileReader::new(std::fs::File::open(&file.path)?)?;
    let rows = reader.metadata().file_metadata().num_rows();
    let mut count = 0;
    for row in reader.get_row_iter(None)?.with_batch_size(256) {
        let mut size = 0;
        let record = object(row?, &mut size);
        meter.add(file.size / rows.max(1) as u64);
        if !sink(Spot { line: 0, element: Some(count) }, Payload::Parsed(record), size) {
            return Ok(());
        }
        count += 1;
    }
    if count as i64 == rows { Ok(()) } else { Err(format!("it holds {count} of its {rows} rows").into()) }
}

fn object(row: Row, size: &mut usize) -> Value {
    Value::from_pairs(row.get_column_iter().map(|(name, field)| (name, value(field, size))))
}

fn value(field: &Field, size: &mut usize) -> Value {
    *size += 8;
    match field {
        Field::Null => Value::from(()),
        Field::Bool(it) => Value::from(*it),
        Field::Byte(it) => Value::from(*it),
        Field::Short(it) => Value::from(*it),
        Field::Int(it) => Value::from(*it),
        Field::Long(it) => Value::from(*it),
        Field::UByte(it) => Value::from(*it),
        Field::UShort(it) => Value::from(*it),
        Field::UInt(it) => Value::from(*it),
        Field::ULong(it) => Value::from(*it),
        Field::Float(it) => Value::from(*it),
        Field::Double(it) => Value::from(*it),
        Field::Str(text) => {
            *size += text.len();
            Value::from(text)
        }
        Field::Bytes(bytes) => {
            *size += bytes.len();
            Value::from_bytes(bytes.data().to_vec())
        }
        Field::Group(row) => Value::from_pairs(row.get_column_iter().map(|(name, field)| (name, value(field, size)))),
        Field::ListInternal(list) => list.elements().iter().map(|field| value(field, size)).collect(),
        Field::MapInternal(map) => {
            Value::from_pairs(map.entries().iter().map(|(key, field)| (value(key, size), value(field, size))))
        }
        other => Value::from(other.to_string()),
    }
}
