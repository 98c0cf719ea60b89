"""Writes the Parquet files beside it. It needs pyarrow."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).resolve().parent

texts = pa.table({"text": ['one, "two"', " é ", "three"]})
pq.write_table(texts, HERE / "texts.parquet", row_group_size=2, store_schema=False)
chats = [[{"role": "user", "content": "a"}, {"role": "assistant", "content": answer}] for answer in ["b", None]]
pq.write_table(pa.table({"messages": chats}), HERE / "chats.parquet", compression="zstd", store_schema=False)
