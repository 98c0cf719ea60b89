# Uses the action as another repository would, which also lets actionlint check its inputs.
name: Action

on:
  pull_request:
    paths: [action.yml, .github/workflows/action.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  samples:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update
      - name: Pass the good sample
        uses: ./
        with:
          args: validate-profile samples/good
      - name: Fail the damaged sample
        id: damaged
        continue-on-error: true
        uses: ./
        with:
          args: validate-profile samples/damaged
          install: false
          sarif: report.sarif
          junit: report.xml
          html: report.html
      - name: Check the outcome and the reports
        env:
          OUTCOME: ${{ steps.damaged.outcome }}
        run: |
          test "$OUTCOME" = failure
          for report in report.sarif report.xml report.html; do grep -q trace/truncated "$report"; done
