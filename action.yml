name: cachetest
description: Checks and fuzzes a cache or lock store, and keeps the report and the findings.
inputs:
  store:
    description: >-
      The words that name the store, such as ./store.so --target redis://localhost.
      If empty, the Makefile that cachetest new wrote is used.
    default: ''
  options:
    description: More options for cachetest run, such as --require sessions.
    default: ''
  fuzz-seconds:
    description: How long to fuzz. 0 leaves it out.
    default: '60'
  working-directory:
    description: Where the store is.
    default: .
  artifact:
    description: The name under which the report is kept. Each job of a matrix needs its own.
    default: cachetest-report
runs:
  using: composite
  steps:
    - name: Install cachetest
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/harness/ci/install" "$RUNNER_TEMP/cachetest"
        echo "$RUNNER_TEMP/cachetest/bin" >>"$GITHUB_PATH"
    - name: Check the store
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CACHETEST_STORE: ${{ inputs.store }}
        CACHETEST_OPTIONS: ${{ inputs.options }}
        CACHETEST_FUZZ_SECONDS: ${{ inputs.fuzz-seconds }}
      run: '"$GITHUB_ACTION_PATH/harness/ci/check"'
    - name: Keep the report
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.working-directory }}/cachetest-report
