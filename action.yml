name: tfgeval gate
description: Score talking-face videos and fail the job if they have regressed from a baseline.
branding:
  icon: check-circle
  color: blue

inputs:
  run:
    description: The run folder to score. Leave it out to gate an existing `result`.
    default: ""
  baseline:
    description: The result file to hold the run to.
    required: true
  ref:
    description: The real videos, if the run folder does not hold them.
    default: ""
  protocol:
    description: A protocol's name or file. It must be the baseline's.
    default: fast
  rules:
    description: A TOML file of limits and tolerances.
    default: ""
  result:
    description: The candidate's result file. It is written when `run` is given.
    default: tfgeval-result.json
  junit:
    description: Where to write JUnit XML.
    default: tfgeval-junit.xml
  report:
    description: Where to write the HTML report, which holds excerpts of the videos with their sound. By default there is none.
    default: ""
  install:
    description: Set to false to use the tfgeval on PATH in place of this action's own release.
    default: "true"

outputs:
  passed:
    description: true or false; empty if the input was bad.
    value: ${{ steps.gate.outputs.passed }}

runs:
  using: composite
  steps:
    - id: python
      if: inputs.install == 'true'
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false
    - name: Install tfgeval
      if: inputs.install == 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tfgeval"
        programs="$RUNNER_TEMP/tfgeval/bin"
        [ -d "$programs" ] || programs="$RUNNER_TEMP/tfgeval/Scripts"
        "$programs/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "TFGEVAL_COMMAND=$programs/tfgeval" >> "$GITHUB_ENV"
    - name: Keep weights and features between jobs
      if: inputs.run != ''
      uses: actions/cache@v4
      with:
        path: |
          ~/.cache/tfgeval
          ~/Library/Caches/tfgeval
          ~/AppData/Local/tfgeval/tfgeval/Cache
        key: tfgeval-${{ runner.os }}-${{ hashFiles(inputs.baseline) }}
        restore-keys: tfgeval-${{ runner.os }}-
    - name: Score
      if: inputs.run != ''
      shell: bash
      env:
        RUN: ${{ inputs.run }}
        REF: ${{ inputs.ref }}
        PROTOCOL: ${{ inputs.protocol }}
        RESULT: ${{ inputs.result }}
      run: |
        "${TFGEVAL_COMMAND:-tfgeval}" score --protocol "$PROTOCOL" -o "$RESULT" ${REF:+--ref "$REF"} -- "$RUN"
    - name: Gate
      id: gate
      shell: bash
      env:
        BASELINE: ${{ inputs.baseline }}
        RESULT: ${{ inputs.result }}
        RULES: ${{ inputs.rules }}
        JUNIT: ${{ inputs.junit }}
        REPORT: ${{ inputs.report }}
      run: |
        tool="${TFGEVAL_COMMAND:-tfgeval}"
        status=0
        "$tool" gate --baseline "$BASELINE" --summary "$GITHUB_STEP_SUMMARY" \
          ${JUNIT:+--junit "$JUNIT"} ${RULES:+--rules "$RULES"} -- "$RESULT" || status=$?
        case $status in
          0) echo "passed=true" >> "$GITHUB_OUTPUT" ;;
          1) echo "passed=false" >> "$GITHUB_OUTPUT" ;;
          *) exit "$status" ;;
        esac
        if [ -n "$REPORT" ]; then
          "$tool" report -o "$REPORT" -- "$BASELINE" "$RESULT" || echo "::warning::The report could not be written."
        fi
        exit "$status"
