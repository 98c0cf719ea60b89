//! Parquet rows as records.

use minijinja::Value;
use parquet::basic::{Compression, ConvertedType};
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
    let mut chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
        return Err("mlvet does not read Brotli or LZO; write it again with `compression=\"zstd\"`".into());
    }
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let json = columns.iter().filter(|column| column.converted_type() == ConvertedType::JSON);
    let is_named = |part: &&String| !["list", "element", "item"].contains(&part.as_str());
    let json: Vec<Vec<_>> =
        json.map(|it| it.path().parts().iter().filter(is_named).map(String::as_str).collect()).collect();
    let mut count = 0;
    for row in reader.get_row_iter(None)?.with_batch_size(256) {
        let mut size = 0;
        let record = object(&row?, &Vec::from_iter(json.iter().map(Vec::as_slice)), &mut size);
        meter.add(file.size / rows.max(1) as u64);
        if !sink(Spot { line: 0, element: Some(count) }, Payload::Parsed(record), size) {
            return Ok(());
        }
        count += 1;
    }
    if count as i64 == rows { Ok(()) } else { Err(format!("it holds {count} of its {rows} rows").into()) }
}

/// `json` has the names that lead from here to each column of the JSON type, which `datasets` decodes.
fn object(row: &Row, json: &[&[&str]], size: &mut usize) -> Value {
    Value::from_pairs(row.get_column_iter().map(|(name, field)| {
        let below: Vec<_> = json.iter().filter_map(|path| path.strip_prefix(&[name.as_str()])).collect();
        (name, value(field, &below, size))
    }))
}

fn value(field: &Field, json: &[&[&str]], size: &mut usize) -> Value {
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
            let decoded = json.iter().any(|path| path.is_empty()).then(|| serde_json::from_str(text).ok());
            decoded.flatten().unwrap_or_else(|| Value::from(text))
        }
        Field::Bytes(bytes) => {
            *size += bytes.len();
            Value::from_bytes(bytes.data().to_vec())
        }
        Field::Group(row) => object(row, json, size),
        Field::ListInternal(list) => list.elements().iter().map(|field| value(field, json, size)).collect(),
        Field::MapInternal(map) => {
            Value::from_pairs(map.entries().iter().map(|(key, field)| (value(key, &[], size), value(field, &[], size))))
        }
        // The crate panics when it spells a date beyond chrono's range.
        other @ (Field::Date(_) | Field::TimestampMillis(_) | Field::TimestampMicros(_)) => {
            guard::contain(|| other.to_string()).map_or(Value::from(()), Value::from)
        }
        other => Value::from(other.to_string()),
    }
}
