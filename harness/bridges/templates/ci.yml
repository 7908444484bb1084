# Set the repository variable CACHETEST_REPOSITORY to the address that you clone cachetest from.
name: cachetest
on: [push, pull_request]
jobs:
  contract:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Fetch cachetest
        env:
          CACHETEST_REPOSITORY: ${{ vars.CACHETEST_REPOSITORY }}
        run: git clone --depth 1 --branch v@VERSION@ "${CACHETEST_REPOSITORY:?set this variable}" .cachetest
      # It runs make check and make fuzz, and keeps the JUnit report and the findings.
      - uses: ./.cachetest
        with:
          fuzz-seconds: 60
