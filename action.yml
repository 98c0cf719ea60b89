name: mlvet
description: Check profiler traces, datasets, nodes or logs, and show the findings as annotations.
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: >-
      The command and its arguments, such as `validate-profile runs/ --strict`. Quotes keep a word
      together. No shell expands them.
    required: true
  wheel:
    description: The path or URL of a wheel to install. Without one, cargo builds mlvet from this action's source.
    default: ""
  install:
    description: "`false` to use the mlvet that is on PATH."
    default: "true"
  sarif:
    description: A file to write a SARIF report to.
    default: ""
  junit:
    description: A file to write a JUnit report to.
    default: ""
  html:
    description: A file to write an HTML report to.
    default: ""

runs:
  using: composite
  steps:
    - name: Install mlvet
      shell: bash
      env:
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_WHEEL: ${{ inputs.wheel }}
      run: |
        case $INPUT_INSTALL in
          true) ;;
          false) exit 0 ;;
          *) echo "::error::The input 'install' must be true or false." && exit 2 ;;
        esac
        # Only mlvet joins PATH. A virtual environment would hide the job's own Python.
        root=$(mktemp -d "$RUNNER_TEMP/mlvet.XXXXXX")
        if [ -n "$INPUT_WHEEL" ]; then
          python3 -m pip install --quiet --disable-pip-version-check --no-index --target "$root" -- "$INPUT_WHEEL"
        else
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root"
        fi
        echo "$root/bin" >> "$GITHUB_PATH"

    - name: Run mlvet
      shell: bash
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_HTML: ${{ inputs.html }}
      run: |
        if [ -z "${INPUT_ARGS//[[:space:]]/}" ]; then
          echo "::error::The input 'args' must name a command, such as 'validate-profile runs/'."
          exit 2
        fi
        # xargs honours quotes and expands nothing.
        words=$(mktemp "$RUNNER_TEMP/mlvet.XXXXXX")
        xargs printf '%s\0' <<< "$INPUT_ARGS" > "$words" || exit 2
        args=()
        while IFS= read -r -d '' word; do args+=("$word"); done < "$words"
        args+=(--format github)
        [ -z "$INPUT_SARIF" ] || args+=(--report "sarif=$INPUT_SARIF")
        [ -z "$INPUT_JUNIT" ] || args+=(--report "junit=$INPUT_JUNIT")
        [ -z "$INPUT_HTML" ] || args+=(--report "html=$INPUT_HTML")
        mlvet "${args[@]}"
