name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    env:
      HF_HOME: /tmp/models
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: /tmp/models
          key: models-${{ hashFiles('research/models/**/*.py') }}
      - run: .ci/run

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      POSTGRES_PASSWORD: throwaway
    steps:
      - uses: actions/checkout@v5
      - name: Build, and start with no network
        run: |
          docker compose build
          docker run --detach --name offline --network none --env PORT=9000 research-assistant
          timeout 180 sh -c 'until docker exec offline python -c "$0" 2>/dev/null; do sleep 3; done' \
            "import httpx; assert httpx.get('http://127.0.0.1:9000/api/health').json()['ready']"
          docker rm --force offline
      - name: Start the replicas
        run: |
          docker compose -f compose.replicas.yaml up --wait --wait-timeout 300
          curl --fail --retry 5 --retry-all-errors http://127.0.0.1:8501/api/health
      - if: failure()
        run: |
          docker logs offline || true
          docker compose -f compose.replicas.yaml logs
