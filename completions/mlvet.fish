# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_mlvet_global_optspecs
    string join \n h/help V/version
end

function __fish_mlvet_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_mlvet_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_mlvet_using_subcommand
    set -l cmd (__fish_mlvet_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c mlvet -n "__fish_mlvet_needs_command" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_needs_command" -s V -l version -d 'Print version'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "validate-profile" -d 'Check profiler traces, memory captures, GMM dumps and the tables made from them'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "check-dataset" -d 'Check that SEEDS .npz archives will load and train'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "sysinfo" -d 'Show what this node has, and check that the pieces fit'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "probe-gpu" -d 'Allocate and compute on each GPU through libtorch'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "repro" -d 'Record, compare and apply the settings that make a run repeat'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "replay-transform" -d 'Run LLM data through its training transform, and show what the model gets'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "diagnose" -d 'Find why a job died, and the fix, in its logs'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "merge" -d 'Join the JSON reports of shards or nodes, and check across them'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "rules" -d 'List the rules with their default levels'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "explain" -d 'Say what a rule means and why it matters'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c mlvet -n "__fish_mlvet_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l kind -d 'Check only this kind, and read files that are named directly as it' -r -f -a "torch\t'Chrome traces from torch.profiler (also multi_json_torch)'
mstx\t'*_ascend_pt folders from torch_npu (also multi_json_mstx)'
nvtx\t'JSON lines from nsys export (also multi_json_nvtx)'
ascend-memory\t'*_ascend_pt folders with operator_memory.csv (also ascend_memory)'
gmm\t'*group_list.pt dumps of a grouped matmul (also gmm_data)'
event-table\t'A parsed table of events (also summary_event)'
gmm-table\t'A parsed table of expert loads (also gmm_summary)'
memory-table\t'A parsed table of allocations (also memory_summary)'"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l for -d 'Make errors of all that this program cannot read' -r -f -a "rl-insight\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l expect-ranks -d 'Fail if a capture lacks any of these ranks: all, or a list such as 0-7,16' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l group-list -d 'Read GMM dumps in this form [default: inferred for each operator]' -r -f -a "counts\t''
cumulative\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l require-columns -d 'Fail if a parsed table lacks any of these further columns' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l export -d 'If no error is found, write the inputs\' table to this .csv, .json or .jsonl file' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l exclude -d 'Pass over the files and folders that match, as well as those in the settings; may be repeated' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l shard -d 'Check only part I (from 0) of N, for `mlvet merge` to join; auto asks Slurm, MPI or torchrun' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l exclude -d 'Pass over the files and folders that match, as well as those in the settings; may be repeated' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l shard -d 'Check only part I (from 0) of N, for `mlvet merge` to join; auto asks Slurm, MPI or torchrun' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l seed-count -d 'The seeds of one sample' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l channels -d 'C, the variables' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l faces -d 'F, the faces of the grid' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l height -d 'H, the rows of a face' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l width -d 'W, the columns of a face' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l batch-size -d 'The samples in a batch, on each rank [default: 1]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l seed -d 'The seed of the sampler, or of the loader\'s generator [default: 0]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l epoch -d 'The sampler\'s epoch; without --world-size, pass E + 1 over one loader [default: 0]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l world-size -d 'Use a DistributedSampler over this many ranks' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l rank -d 'The rank whose batches are listed [default: 0]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l max-batches -d 'Stop after this many batches' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l num-workers -d 'The loader\'s worker processes [default: 0]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l shuffle -d 'Shuffle the samples'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l drop-last -d 'Have the DataLoader drop a last batch that is short'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l list-batches -d 'List the sample indices of each batch of the first archive'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l python -d 'Use the PyTorch of this Python or environment [default: the active venv or conda environment, then PATH, then LIBTORCH]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l libtorch -d 'Use this libtorch folder instead' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l timeout -d 'Give a driver or Python this long to answer [default: 60]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l require-gpus -d 'Fail unless N GPUs or NPUs are usable' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l min-free-memory -d 'Fail unless each usable one has this much free, such as 70GiB or 90%' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l deep -d 'Import PyTorch in a child, for what only it can tell'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l require-torch -d 'Fail unless PyTorch is installed'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand sysinfo" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l size -d 'Allocate this much, such as 10GiB or 90% of the device\'s memory [default: one element]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l timeout -d 'Give each test this long [default: 120, and 4 more for each GiB]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l python -d 'Use the PyTorch of this Python or environment [default: the active venv or conda environment, then PATH, then LIBTORCH]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l libtorch -d 'Use this libtorch folder instead' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l backend -d 'Use this back end only [default: the first of them that loads]' -r -f -a "tch\t'The libtorch linked by the cargo feature of that name'
libtorch\t'The installed PyTorch\'s libtorch'
python\t'The installed PyTorch, imported by its Python'
driver\t'The CUDA driver alone; by default only with no PyTorch'"
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l peers -d 'Also copy between each pair of GPUs, and compare'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l fallback-cpu -d 'If no GPU is usable, warn, choose the CPU and exit 0'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l print-device -d 'Print only the first device that passed; findings go to standard error'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand probe-gpu" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and not __fish_seen_subcommand_from save check env run help" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and not __fish_seen_subcommand_from save check env run help" -f -a "save" -d 'Write the seed, and this node\'s PyTorch, CUDA and cuDNN versions, to a file'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and not __fish_seen_subcommand_from save check env run help" -f -a "check" -d 'Compare such a file with this node; a difference is an error'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and not __fish_seen_subcommand_from save check env run help" -f -a "env" -d 'Print the variables that must be set before Python starts'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and not __fish_seen_subcommand_from save check env run help" -f -a "run" -d 'Run an unmodified command with its Python processes seeded and deterministic'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and not __fish_seen_subcommand_from save check env run help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l seed -d 'The seed to record' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l python -d 'Ask this Python or environment [default: the active venv or conda environment, then PATH]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l timeout -d 'Give it this long to import PyTorch [default: 120]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from save" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l python -d 'Ask this Python or environment [default: the active venv or conda environment, then PATH]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l timeout -d 'Give it this long to import PyTorch [default: 120]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from env" -l seed -d 'The seed' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from env" -l config -d 'Take the seed from this repro file' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from env" -l shell -l format -d 'The syntax' -r -f -a "sh\t''
fish\t''
dotenv\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from env" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from run" -l seed -d 'The seed' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from run" -l config -d 'Take the seed from this repro file' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from run" -l warn-only -d 'Let an operation with no deterministic form warn instead of fail'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from run" -l worker-seeds -d 'Seed DataLoader workers with seed + worker id, which repeats the same draws in every epoch'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from help" -f -a "save" -d 'Write the seed, and this node\'s PyTorch, CUDA and cuDNN versions, to a file'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from help" -f -a "check" -d 'Compare such a file with this node; a difference is an error'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from help" -f -a "env" -d 'Print the variables that must be set before Python starts'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from help" -f -a "run" -d 'Run an unmodified command with its Python processes seeded and deterministic'
complete -c mlvet -n "__fish_mlvet_using_subcommand repro; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l train -d 'The training split, as DATA is' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l validation -d 'The validation split' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l test -d 'The test split' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l text-key -d 'The field that holds the text or the messages' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l transform -d '[default: inferred from the records]' -r -f -a "plaintext\t''
conversation\t''
identity\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l transform-command -d 'Your own transform: a process that answers each JSON line with an object or a list of them' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l transform-timeout -d 'Give it this long for each record [default: 30]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l tokenizer -d 'A tokenizer.json, a model\'s folder, or its name on the hub' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l chat-template -d 'tokenizer, chatml, default, llama2, gpt_oss or a Jinja file [default: tokenizer]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l max-seq-len -d 'The most tokens in a sample [default: the tokenizer\'s model_max_length, or 2048]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l for -d 'Set the next three as this trainer does: left, shifted, message; or right, aligned, all' -r -f -a "hyperparallel\t''
trl\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l truncate -d 'The end of a long conversation that is cut off' -r -f -a "left\t''
right\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l labels -d 'Whether a label is the next token, or the same one for the model to shift' -r -f -a "shifted\t''
aligned\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l mask -d 'Which tokens are trained on; use turn where the template rewrites earlier turns' -r -f -a "message\t''
turn\t''
generation\t''
all\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l loader -d 'A fixed loader needs exactly one sample from each record' -r -f -a "dynamic\t''
fixed\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l index -d 'Transform only this record of the first split; -1 is the last' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l limit -d 'Stop after this many records' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l shuffle-buffer -d 'Draw each record at random from the next N' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l seed -d 'The seed of that shuffle' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l epoch -d 'The epoch, which changes it too' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l output -d 'Write the samples to this JSON lines file' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l state -d 'Keep the position in this file, and resume from it if it is there' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l skip-invalid -d 'Drop the samples whose labels are all -100'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -l show -d 'Print the first record\'s samples with their trained tokens marked'
complete -c mlvet -n "__fish_mlvet_using_subcommand replay-transform" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l message -d 'Classify this one error instead' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l context -d 'Where the error comes from [default: inferred]' -r -f -a "cuda\t''
distributed\t''
model\t''
dataset\t''
evaluation\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l catalog -d 'Know the failures in this TOML file too; may be repeated' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l tee -d 'Pass standard input on as it comes: to standard output, or to standard error if the report is not for people'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand diagnose" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l expect-nodes -d 'Fail unless N nodes have a report' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -s j -l jobs -d 'Work on N inputs at once [default: one for each core; for probe-gpu, all]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l config -d 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]' -r -F
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l format -d 'The form of the report on standard output' -r -f -a "human\t''
json\t''
junit\t''
sarif\t''
github\t''
markdown\t''
html\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l report -d 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l no-config -d 'Take settings from no file'
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -l exit-zero -d 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish'
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand merge" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand rules" -l format -d 'The form of the list' -r -f -a "human\t''
json\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand rules" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand explain" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand completions" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "validate-profile" -d 'Check profiler traces, memory captures, GMM dumps and the tables made from them'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "check-dataset" -d 'Check that SEEDS .npz archives will load and train'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "sysinfo" -d 'Show what this node has, and check that the pieces fit'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "probe-gpu" -d 'Allocate and compute on each GPU through libtorch'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "repro" -d 'Record, compare and apply the settings that make a run repeat'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "replay-transform" -d 'Run LLM data through its training transform, and show what the model gets'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "diagnose" -d 'Find why a job died, and the fix, in its logs'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "merge" -d 'Join the JSON reports of shards or nodes, and check across them'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "rules" -d 'List the rules with their default levels'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "explain" -d 'Say what a rule means and why it matters'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset sysinfo probe-gpu repro replay-transform diagnose merge rules explain completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and __fish_seen_subcommand_from repro" -f -a "save" -d 'Write the seed, and this node\'s PyTorch, CUDA and cuDNN versions, to a file'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and __fish_seen_subcommand_from repro" -f -a "check" -d 'Compare such a file with this node; a difference is an error'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and __fish_seen_subcommand_from repro" -f -a "env" -d 'Print the variables that must be set before Python starts'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and __fish_seen_subcommand_from repro" -f -a "run" -d 'Run an unmodified command with its Python processes seeded and deterministic'
