# Save this in .github/workflows/. docs/pull-requests.md says what it needs.
name: Issue to pull request

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  solve:
    if: github.event.label.name == 'action-shell'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    concurrency: action-shell-issue-${{ github.event.issue.number }}
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      # Install your project's test dependencies here too, or give the task a `setup`.
      - name: Install
        env:
          SOURCE: ${{ vars.ACTION_SHELL_SOURCE }}
        run: |
          pip install "action-shell[anthropic] @ ${SOURCE:?set the variable ACTION_SHELL_SOURCE}"

      # The issue's text goes from one JSON file to another, and is never part of a script.
      - name: Write the task
        run: |
          jq --compact-output '{
            id: "issue-\(.issue.number)",
            repo: env.GITHUB_WORKSPACE,
            base: env.GITHUB_SHA,
            task: "\(.issue.title)\n\n\(.issue.body // "")"
          }' "$GITHUB_EVENT_PATH" > "$RUNNER_TEMP/tasks.jsonl"

      # This step has the model's key, and no token for the repository.
      - name: Solve
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          cd "$RUNNER_TEMP"
          python -m action_shell batch tasks.jsonl --out results \
            --model anthropic:claude-sonnet-5-6 --max-turns 40 --max-seconds 900

      # The task has its result now, so this step only publishes it, and runs none of its code.
      - name: Open a draft
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cd "$RUNNER_TEMP"
          gh auth setup-git
          python -m action_shell batch tasks.jsonl --out results --pr

      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: results
          path: ${{ runner.temp }}/results
          retention-days: 7
