# pip builds these from the clone, with the versions in Cargo.lock.
# Both are serial, since the checks across ranks and archives need all files in one process.
- id: mlvet-validate-profile
  name: mlvet validate-profile
  description: Check profiler traces.
  entry: mlvet validate-profile
  language: python
  require_serial: true
  # A plain rank0.json is left out, since it is as likely to hold metrics.
  files: |
    (?x)(^|/)(
        ([^/]*\.pt\.trace\.json|trace_view[^/]*\.json|worker_process_[^/]*\.jsonl|operator_memory\.csv)(\.gz|\.zst)?
        |(prof_)?rank[-_0-9]+\.json\.(gz|zst)
    )$
- id: mlvet-check-dataset
  name: mlvet check-dataset
  description: Check SEEDS archives.
  entry: mlvet check-dataset
  language: python
  require_serial: true
  files: \.npz$
