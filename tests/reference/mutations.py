"""Seeded damage to a tree of files: to its layout, to bytes, and to JSON values."""

import gzip
import json
import shutil

ODD_VALUES = [None, "", "x", "60", 0, -1, 60, 60.0, 59, 1.5, True, [], {}, [1], {"a": 1}, float("nan")]
ODD_CELLS = [b"", b" ", b"\t", b"x", b"NA", b"nan", b"0", b'"1,5"', b'"1 000"', b"1e5", b'"', b"\xa0", b"\xc2\xa0"]
ODD_BYTES = [b'"', b"\\", b"{", b"}", b"[", b"]", b",", b":", b"\n", b"\r", b"\0", b"\xff", b"\x0c", b" ", b"9" * 5000]


def containers(value, depth=0):
    """Yield the lists and dicts in a value; the shallow ones, which the rules look at, more often."""
    if isinstance(value, (dict, list)) and value:
        yield from [value] * (4 if depth < 3 else 1)
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child, depth + 1)


def change_value(random, document):
    holder = [document]
    parent = random.choice(list(containers(holder)))
    key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    if parent is holder or random.random() < 0.5:
        parent[key] = random.choice(ODD_VALUES)
    elif isinstance(parent, dict) and random.random() < 0.3:
        parent[key.upper()] = parent.pop(key)
    else:
        del parent[key]
    return holder[0]


def change_json(random, text, lines):
    if not lines:
        document = json.loads(text)
        if isinstance(document, dict) and document and random.random() < 0.1:
            again = json.dumps({random.choice(list(document)): random.choice(ODD_VALUES)})
            return (json.dumps(document)[:-1] + "," + again[1:]).encode()
        return json.dumps(change_value(random, document), indent=random.choice([None, 1])).encode()
    rows = [json.loads(line) for line in text.splitlines()]
    index = random.randrange(len(rows))
    rows[index : index + 1] = [] if random.random() < 0.2 else [change_value(random, rows[index])]
    return "\n".join(map(json.dumps, rows)).encode()


def change_csv(random, text):
    rows = [line.split(b",") for line in text.splitlines()]
    row = random.choice(rows[:2])
    column = random.randrange(len(row))
    way = random.randrange(6)
    if way == 0:
        rows = [cells[:column] + cells[column + 1 :] for cells in rows]
    elif way == 1:
        rows.insert(random.randrange(2), random.choice([[b""], [b"title"], [b" "], [b""] * len(row)]))
    elif way == 2:
        rows = rows[: random.randrange(3)]
    else:
        cell = row[column]
        row[column] = random.choice([*ODD_CELLS, cell.upper(), b" " + cell, cell + b" ", b"-" + cell, b'"%s"' % cell])
    return b"\n".join(map(random.choice([b","] * 8 + [b";", b"\t"]).join, rows))


def change_bytes(random, data):
    at = random.randrange(len(data) + 1)
    odd = random.choice(ODD_BYTES)
    return random.choice(
        [
            data[:at],
            data[:at] + data[at + 1 :],
            data[:at] + odd + data[at:],
            data[:at] + odd + data[at + 1 :],
            data[:at] + random.randbytes(1) + data[at + 1 :],
            data + odd,
            data + data,
            b"\xef\xbb\xbf" + data,
            b"",
        ]
    )


def change_file(random, path):
    stored = path.read_bytes()
    packed = path.suffix == ".gz"
    way = random.random()
    if way < 0.1:
        return path.write_bytes(change_bytes(random, stored))
    text = gzip.decompress(stored) if packed else stored
    if way < 0.15:
        packed = not packed
    elif way > 0.45 and path.suffix == ".csv":
        text = change_csv(random, text)
    elif way < 0.45 or ".json" not in path.name:
        text = change_bytes(random, text)
    else:
        text = change_json(random, text, path.suffix == ".jsonl")
    path.write_bytes(gzip.compress(text, mtime=0) if packed else text)


def change_layout(random, root):
    path = random.choice(sorted(root.rglob("*")))
    way = random.randrange(9)
    if way == 0:
        path.rename(path.with_name(random.choice(["x" + path.name, path.name + "x", path.stem, path.name.upper()])))
    elif way == 1:
        path.rename(root / f"moved_{path.name}")
    elif way == 2:
        (path.parent / "deeper").mkdir()
        path.rename(path.parent / "deeper" / path.name)
    elif way == 3:
        (path.parent / random.choice(["logs", ".cache", f"{path.stem}1{''.join(path.suffixes)}"])).mkdir(exist_ok=True)
    elif way == 4:
        (path.parent / f"._{path.name}").write_bytes(b"\0\5\x16\7")
    else:
        was_folder = path.is_dir()
        shutil.rmtree(path) if was_folder else path.unlink()
        if way == 5:
            path.write_bytes(b"{}") if was_folder else path.mkdir()
        elif way == 6:
            path.symlink_to("gone")


def mutate(random, root):
    if random.random() < 0.25:
        change_layout(random, root)
    else:
        change_file(random, random.choice(sorted(path for path in root.rglob("*") if path.is_file())))
