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
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s j -l jobs -d 'Use N threads [default: one for each core]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l format -d 'The form of the report' -r -f -a "human\t''
json\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand validate-profile" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s j -l jobs -d 'Use N threads [default: one for each core]' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l deny -d 'Make errors of a rule, given by id or prefix; the longest match wins' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l warn -d 'Make warnings of a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l allow -d 'Leave out a rule, given by id or prefix' -r
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l format -d 'The form of the report' -r -f -a "human\t''
json\t''"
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
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l strict -d 'Make errors of all warnings'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s q -l quiet -d 'Print only errors and warnings, and no progress bar'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s v -l verbose -d 'Print every finding and every table in full, and any files passed over'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l shuffle -d 'Shuffle the samples'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l drop-last -d 'Have the DataLoader drop a last batch that is short'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -l list-batches -d 'List the sample indices of each batch of the first archive'
complete -c mlvet -n "__fish_mlvet_using_subcommand check-dataset" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlvet -n "__fish_mlvet_using_subcommand rules" -l format -d 'The form of the list' -r -f -a "human\t''
json\t''"
complete -c mlvet -n "__fish_mlvet_using_subcommand rules" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand explain" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand completions" -s h -l help -d 'Print help'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset rules explain completions help" -f -a "validate-profile" -d 'Check profiler traces, memory captures, GMM dumps and the tables made from them'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset rules explain completions help" -f -a "check-dataset" -d 'Check that SEEDS .npz archives will load and train'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset rules explain completions help" -f -a "rules" -d 'List the rules with their default levels'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset rules explain completions help" -f -a "explain" -d 'Say what a rule means and why it matters'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset rules explain completions help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c mlvet -n "__fish_mlvet_using_subcommand help; and not __fish_seen_subcommand_from validate-profile check-dataset rules explain completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
