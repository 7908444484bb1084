# Set the repository variable CACHETEST_REPOSITORY to the address that you clone cachetest from.
name: cachetest
on: [push, pull_request]
jobs:
  contract:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install cachetest
        env:
          CACHETEST_REPOSITORY: ${{ vars.CACHETEST_REPOSITORY }}
        run: |
          git clone --depth 1 "${CACHETEST_REPOSITORY:?set this repository variable}" "$RUNNER_TEMP/kit"
          cd "$RUNNER_TEMP/kit"
          harness/scripts/install-packages build
          cmake -S . -B build
          cmake --build build --parallel 4
          sudo cmake --install build
      - name: Check the store
        run: make check
