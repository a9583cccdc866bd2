---
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        # Each Python gets the newest ansible-core that it can run.
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
        if: github.event_name == 'schedule'
        with:
          init-shell: none
      - run: scripts/test ${{ github.event_name == 'schedule' && '--all' || '' }}
      - run: scripts/test --ansible 2.17 unit default
        if: github.event_name == 'schedule' && matrix.python == '3.11'
