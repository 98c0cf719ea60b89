
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'mlvet' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'mlvet'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'mlvet' {
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('validate-profile', 'validate-profile', [CompletionResultType]::ParameterValue, 'Check profiler traces, memory captures, GMM dumps and the tables made from them')
            [CompletionResult]::new('check-dataset', 'check-dataset', [CompletionResultType]::ParameterValue, 'Check that SEEDS .npz archives will load and train')
            [CompletionResult]::new('sysinfo', 'sysinfo', [CompletionResultType]::ParameterValue, 'Show what this node has, and check that the pieces fit')
            [CompletionResult]::new('probe-gpu', 'probe-gpu', [CompletionResultType]::ParameterValue, 'Allocate and compute on each GPU through libtorch')
            [CompletionResult]::new('repro', 'repro', [CompletionResultType]::ParameterValue, 'Record, compare and apply the settings that make a run repeat')
            [CompletionResult]::new('replay-transform', 'replay-transform', [CompletionResultType]::ParameterValue, 'Run LLM data through its training transform, and show what the model gets')
            [CompletionResult]::new('diagnose', 'diagnose', [CompletionResultType]::ParameterValue, 'Find why a job died, and the fix, in its logs')
            [CompletionResult]::new('merge', 'merge', [CompletionResultType]::ParameterValue, 'Join the JSON reports of shards or nodes, and check across them')
            [CompletionResult]::new('rules', 'rules', [CompletionResultType]::ParameterValue, 'List the rules with their default levels')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what a rule means and why it matters')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print the completion script for a shell')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'mlvet;validate-profile' {
            [CompletionResult]::new('--kind', '--kind', [CompletionResultType]::ParameterName, 'Check only this kind, and read files that are named directly as it')
            [CompletionResult]::new('--for', '--for', [CompletionResultType]::ParameterName, 'Make errors of all that this program cannot read')
            [CompletionResult]::new('--expect-ranks', '--expect-ranks', [CompletionResultType]::ParameterName, 'Fail if a capture lacks any of these ranks: all, or a list such as 0-7,16')
            [CompletionResult]::new('--group-list', '--group-list', [CompletionResultType]::ParameterName, 'Read GMM dumps in this form [default: inferred for each operator]')
            [CompletionResult]::new('--require-columns', '--require-columns', [CompletionResultType]::ParameterName, 'Fail if a parsed table lacks any of these further columns')
            [CompletionResult]::new('--export', '--export', [CompletionResultType]::ParameterName, 'If no error is found, write the inputs'' table to this .csv, .json or .jsonl file')
            [CompletionResult]::new('--exclude', '--exclude', [CompletionResultType]::ParameterName, 'Pass over the files and folders that match, as well as those in the settings; may be repeated')
            [CompletionResult]::new('--shard', '--shard', [CompletionResultType]::ParameterName, 'Check only part I (from 0) of N, for `mlvet merge` to join; auto asks Slurm, MPI or torchrun')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;check-dataset' {
            [CompletionResult]::new('--exclude', '--exclude', [CompletionResultType]::ParameterName, 'Pass over the files and folders that match, as well as those in the settings; may be repeated')
            [CompletionResult]::new('--shard', '--shard', [CompletionResultType]::ParameterName, 'Check only part I (from 0) of N, for `mlvet merge` to join; auto asks Slurm, MPI or torchrun')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--seed-count', '--seed-count', [CompletionResultType]::ParameterName, 'The seeds of one sample')
            [CompletionResult]::new('--channels', '--channels', [CompletionResultType]::ParameterName, 'C, the variables')
            [CompletionResult]::new('--faces', '--faces', [CompletionResultType]::ParameterName, 'F, the faces of the grid')
            [CompletionResult]::new('--height', '--height', [CompletionResultType]::ParameterName, 'H, the rows of a face')
            [CompletionResult]::new('--width', '--width', [CompletionResultType]::ParameterName, 'W, the columns of a face')
            [CompletionResult]::new('--batch-size', '--batch-size', [CompletionResultType]::ParameterName, 'The samples in a batch, on each rank [default: 1]')
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'The seed of the sampler, or of the loader''s generator [default: 0]')
            [CompletionResult]::new('--epoch', '--epoch', [CompletionResultType]::ParameterName, 'The sampler''s epoch; without --world-size, pass E + 1 over one loader [default: 0]')
            [CompletionResult]::new('--world-size', '--world-size', [CompletionResultType]::ParameterName, 'Use a DistributedSampler over this many ranks')
            [CompletionResult]::new('--rank', '--rank', [CompletionResultType]::ParameterName, 'The rank whose batches are listed [default: 0]')
            [CompletionResult]::new('--max-batches', '--max-batches', [CompletionResultType]::ParameterName, 'Stop after this many batches')
            [CompletionResult]::new('--num-workers', '--num-workers', [CompletionResultType]::ParameterName, 'The loader''s worker processes [default: 0]')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--shuffle', '--shuffle', [CompletionResultType]::ParameterName, 'Shuffle the samples')
            [CompletionResult]::new('--drop-last', '--drop-last', [CompletionResultType]::ParameterName, 'Have the DataLoader drop a last batch that is short')
            [CompletionResult]::new('--list-batches', '--list-batches', [CompletionResultType]::ParameterName, 'List the sample indices of each batch of the first archive')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;sysinfo' {
            [CompletionResult]::new('--python', '--python', [CompletionResultType]::ParameterName, 'Use the PyTorch of this Python or environment [default: the active venv or conda environment, then PATH, then LIBTORCH]')
            [CompletionResult]::new('--libtorch', '--libtorch', [CompletionResultType]::ParameterName, 'Use this libtorch folder instead')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Give a driver or Python this long to answer [default: 60]')
            [CompletionResult]::new('--require-gpus', '--require-gpus', [CompletionResultType]::ParameterName, 'Fail unless N GPUs or NPUs are usable')
            [CompletionResult]::new('--min-free-memory', '--min-free-memory', [CompletionResultType]::ParameterName, 'Fail unless each usable one has this much free, such as 70GiB or 90%')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--deep', '--deep', [CompletionResultType]::ParameterName, 'Import PyTorch in a child, for what only it can tell')
            [CompletionResult]::new('--require-torch', '--require-torch', [CompletionResultType]::ParameterName, 'Fail unless PyTorch is installed')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;probe-gpu' {
            [CompletionResult]::new('--size', '--size', [CompletionResultType]::ParameterName, 'Allocate this much, such as 10GiB or 90% of the device''s memory [default: one element]')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Give each test this long [default: 120, and 4 more for each GiB]')
            [CompletionResult]::new('--python', '--python', [CompletionResultType]::ParameterName, 'Use the PyTorch of this Python or environment [default: the active venv or conda environment, then PATH, then LIBTORCH]')
            [CompletionResult]::new('--libtorch', '--libtorch', [CompletionResultType]::ParameterName, 'Use this libtorch folder instead')
            [CompletionResult]::new('--backend', '--backend', [CompletionResultType]::ParameterName, 'Use this back end only [default: the first of them that loads]')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--peers', '--peers', [CompletionResultType]::ParameterName, 'Also copy between each pair of GPUs, and compare')
            [CompletionResult]::new('--fallback-cpu', '--fallback-cpu', [CompletionResultType]::ParameterName, 'If no GPU is usable, warn, choose the CPU and exit 0')
            [CompletionResult]::new('--print-device', '--print-device', [CompletionResultType]::ParameterName, 'Print only the first device that passed; findings go to standard error')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;repro' {
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('save', 'save', [CompletionResultType]::ParameterValue, 'Write the seed, and this node''s PyTorch, CUDA and cuDNN versions, to a file')
            [CompletionResult]::new('check', 'check', [CompletionResultType]::ParameterValue, 'Compare such a file with this node; a difference is an error')
            [CompletionResult]::new('env', 'env', [CompletionResultType]::ParameterValue, 'Print the variables that must be set before Python starts')
            [CompletionResult]::new('run', 'run', [CompletionResultType]::ParameterValue, 'Run an unmodified command with its Python processes seeded and deterministic')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'mlvet;repro;save' {
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'The seed to record')
            [CompletionResult]::new('--python', '--python', [CompletionResultType]::ParameterName, 'Ask this Python or environment [default: the active venv or conda environment, then PATH]')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Give it this long to import PyTorch [default: 120]')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'mlvet;repro;check' {
            [CompletionResult]::new('--python', '--python', [CompletionResultType]::ParameterName, 'Ask this Python or environment [default: the active venv or conda environment, then PATH]')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Give it this long to import PyTorch [default: 120]')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'mlvet;repro;env' {
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'The seed')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take the seed from this repro file')
            [CompletionResult]::new('--shell', '--shell', [CompletionResultType]::ParameterName, 'The syntax')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The syntax')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'mlvet;repro;run' {
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'The seed')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take the seed from this repro file')
            [CompletionResult]::new('--warn-only', '--warn-only', [CompletionResultType]::ParameterName, 'Let an operation with no deterministic form warn instead of fail')
            [CompletionResult]::new('--worker-seeds', '--worker-seeds', [CompletionResultType]::ParameterName, 'Seed DataLoader workers with seed + worker id, which repeats the same draws in every epoch')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;repro;help' {
            [CompletionResult]::new('save', 'save', [CompletionResultType]::ParameterValue, 'Write the seed, and this node''s PyTorch, CUDA and cuDNN versions, to a file')
            [CompletionResult]::new('check', 'check', [CompletionResultType]::ParameterValue, 'Compare such a file with this node; a difference is an error')
            [CompletionResult]::new('env', 'env', [CompletionResultType]::ParameterValue, 'Print the variables that must be set before Python starts')
            [CompletionResult]::new('run', 'run', [CompletionResultType]::ParameterValue, 'Run an unmodified command with its Python processes seeded and deterministic')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'mlvet;repro;help;save' {
            break
        }
        'mlvet;repro;help;check' {
            break
        }
        'mlvet;repro;help;env' {
            break
        }
        'mlvet;repro;help;run' {
            break
        }
        'mlvet;repro;help;help' {
            break
        }
        'mlvet;replay-transform' {
            [CompletionResult]::new('--train', '--train', [CompletionResultType]::ParameterName, 'The training split, as DATA is')
            [CompletionResult]::new('--validation', '--validation', [CompletionResultType]::ParameterName, 'The validation split')
            [CompletionResult]::new('--test', '--test', [CompletionResultType]::ParameterName, 'The test split')
            [CompletionResult]::new('--text-key', '--text-key', [CompletionResultType]::ParameterName, 'The field that holds the text or the messages')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--transform', '--transform', [CompletionResultType]::ParameterName, '[default: inferred from the records]')
            [CompletionResult]::new('--transform-command', '--transform-command', [CompletionResultType]::ParameterName, 'Your own transform: a process that answers each JSON line with an object or a list of them')
            [CompletionResult]::new('--transform-timeout', '--transform-timeout', [CompletionResultType]::ParameterName, 'Give it this long for each record [default: 30]')
            [CompletionResult]::new('--tokenizer', '--tokenizer', [CompletionResultType]::ParameterName, 'A tokenizer.json, a model''s folder, or its name on the hub')
            [CompletionResult]::new('--chat-template', '--chat-template', [CompletionResultType]::ParameterName, 'tokenizer, chatml, default, llama2, gpt_oss or a Jinja file [default: tokenizer]')
            [CompletionResult]::new('--max-seq-len', '--max-seq-len', [CompletionResultType]::ParameterName, 'The most tokens in a sample [default: the tokenizer''s model_max_length, or 2048]')
            [CompletionResult]::new('--for', '--for', [CompletionResultType]::ParameterName, 'Set the next three as this trainer does: left, shifted, message; or right, aligned, all')
            [CompletionResult]::new('--truncate', '--truncate', [CompletionResultType]::ParameterName, 'The end of a long conversation that is cut off')
            [CompletionResult]::new('--labels', '--labels', [CompletionResultType]::ParameterName, 'Whether a label is the next token, or the same one for the model to shift')
            [CompletionResult]::new('--mask', '--mask', [CompletionResultType]::ParameterName, 'Which tokens are trained on; use turn where the template rewrites earlier turns')
            [CompletionResult]::new('--loader', '--loader', [CompletionResultType]::ParameterName, 'A fixed loader needs exactly one sample from each record')
            [CompletionResult]::new('--index', '--index', [CompletionResultType]::ParameterName, 'Transform only this record of the first split; -1 is the last')
            [CompletionResult]::new('--limit', '--limit', [CompletionResultType]::ParameterName, 'Stop after this many records')
            [CompletionResult]::new('--shuffle-buffer', '--shuffle-buffer', [CompletionResultType]::ParameterName, 'Draw each record at random from the next N')
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'The seed of that shuffle')
            [CompletionResult]::new('--epoch', '--epoch', [CompletionResultType]::ParameterName, 'The epoch, which changes it too')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'Write the samples to this JSON lines file')
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Keep the position in this file, and resume from it if it is there')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--skip-invalid', '--skip-invalid', [CompletionResultType]::ParameterName, 'Drop the samples whose labels are all -100')
            [CompletionResult]::new('--show', '--show', [CompletionResultType]::ParameterName, 'Print the first record''s samples with their trained tokens marked')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;diagnose' {
            [CompletionResult]::new('--message', '--message', [CompletionResultType]::ParameterName, 'Classify this one error instead')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'Where the error comes from [default: inferred]')
            [CompletionResult]::new('--catalog', '--catalog', [CompletionResultType]::ParameterName, 'Know the failures in this TOML file too; may be repeated')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--tee', '--tee', [CompletionResultType]::ParameterName, 'Pass standard input on as it comes: to standard output, or to standard error if the report is not for people')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;merge' {
            [CompletionResult]::new('--expect-nodes', '--expect-nodes', [CompletionResultType]::ParameterName, 'Fail unless N nodes have a report')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Work on N inputs at once [default: one for each core; for probe-gpu, all]')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'Take settings from this file [default: the nearest mlvet.toml, or pyproject.toml with [tool.mlvet]]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report on standard output')
            [CompletionResult]::new('--report', '--report', [CompletionResultType]::ParameterName, 'Also write the report in this form to this file; may be repeated. {shard} and {host} are filled in')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--no-config', '--no-config', [CompletionResultType]::ParameterName, 'Take settings from no file')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('--exit-zero', '--exit-zero', [CompletionResultType]::ParameterName, 'Exit 0 even if errors are found, so that a launcher lets the other shards or nodes finish')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding and every table in full, and any files passed over')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'mlvet;rules' {
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the list')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'mlvet;explain' {
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'mlvet;completions' {
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'mlvet;help' {
            [CompletionResult]::new('validate-profile', 'validate-profile', [CompletionResultType]::ParameterValue, 'Check profiler traces, memory captures, GMM dumps and the tables made from them')
            [CompletionResult]::new('check-dataset', 'check-dataset', [CompletionResultType]::ParameterValue, 'Check that SEEDS .npz archives will load and train')
            [CompletionResult]::new('sysinfo', 'sysinfo', [CompletionResultType]::ParameterValue, 'Show what this node has, and check that the pieces fit')
            [CompletionResult]::new('probe-gpu', 'probe-gpu', [CompletionResultType]::ParameterValue, 'Allocate and compute on each GPU through libtorch')
            [CompletionResult]::new('repro', 'repro', [CompletionResultType]::ParameterValue, 'Record, compare and apply the settings that make a run repeat')
            [CompletionResult]::new('replay-transform', 'replay-transform', [CompletionResultType]::ParameterValue, 'Run LLM data through its training transform, and show what the model gets')
            [CompletionResult]::new('diagnose', 'diagnose', [CompletionResultType]::ParameterValue, 'Find why a job died, and the fix, in its logs')
            [CompletionResult]::new('merge', 'merge', [CompletionResultType]::ParameterValue, 'Join the JSON reports of shards or nodes, and check across them')
            [CompletionResult]::new('rules', 'rules', [CompletionResultType]::ParameterValue, 'List the rules with their default levels')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what a rule means and why it matters')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print the completion script for a shell')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'mlvet;help;validate-profile' {
            break
        }
        'mlvet;help;check-dataset' {
            break
        }
        'mlvet;help;sysinfo' {
            break
        }
        'mlvet;help;probe-gpu' {
            break
        }
        'mlvet;help;repro' {
            [CompletionResult]::new('save', 'save', [CompletionResultType]::ParameterValue, 'Write the seed, and this node''s PyTorch, CUDA and cuDNN versions, to a file')
            [CompletionResult]::new('check', 'check', [CompletionResultType]::ParameterValue, 'Compare such a file with this node; a difference is an error')
            [CompletionResult]::new('env', 'env', [CompletionResultType]::ParameterValue, 'Print the variables that must be set before Python starts')
            [CompletionResult]::new('run', 'run', [CompletionResultType]::ParameterValue, 'Run an unmodified command with its Python processes seeded and deterministic')
            break
        }
        'mlvet;help;repro;save' {
            break
        }
        'mlvet;help;repro;check' {
            break
        }
        'mlvet;help;repro;env' {
            break
        }
        'mlvet;help;repro;run' {
            break
        }
        'mlvet;help;replay-transform' {
            break
        }
        'mlvet;help;diagnose' {
            break
        }
        'mlvet;help;merge' {
            break
        }
        'mlvet;help;rules' {
            break
        }
        'mlvet;help;explain' {
            break
        }
        'mlvet;help;completions' {
            break
        }
        'mlvet;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
