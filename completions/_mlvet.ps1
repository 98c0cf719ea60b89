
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
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Use N threads [default: one for each core]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Use N threads [default: one for each core]')
            [CompletionResult]::new('--deny', '--deny', [CompletionResultType]::ParameterName, 'Make errors of a rule, given by id or prefix; the longest match wins')
            [CompletionResult]::new('--warn', '--warn', [CompletionResultType]::ParameterName, 'Make warnings of a rule, given by id or prefix')
            [CompletionResult]::new('--allow', '--allow', [CompletionResultType]::ParameterName, 'Leave out a rule, given by id or prefix')
            [CompletionResult]::new('--format', '--format', [CompletionResultType]::ParameterName, 'The form of the report')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour')
            [CompletionResult]::new('--strict', '--strict', [CompletionResultType]::ParameterName, 'Make errors of all warnings')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print only errors and warnings, and no progress bar')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Print every finding in full, and the files that were passed over')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Print every finding in full, and the files that were passed over')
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
            [CompletionResult]::new('rules', 'rules', [CompletionResultType]::ParameterValue, 'List the rules with their default levels')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Say what a rule means and why it matters')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print the completion script for a shell')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'mlvet;help;validate-profile' {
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
