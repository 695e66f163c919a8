# Copy this to .github/workflows/review.yml, and set the repository variable ACTION_SHELL_GIT to the URL from which
# you get action-shell.
name: Review

on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, so that the pull request's own cargo settings have no say in the build.
      - name: Install action-shell
        env:
          SOURCE: ${{ vars.ACTION_SHELL_GIT }}
        run: cargo install --locked --git "$SOURCE" action-shell

      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # The merge base must be there.
          persist-credentials: false

      # Status 1 means a high finding. It fails the job only after the findings are posted.
      - name: Review
        id: review
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        working-directory: ${{ runner.temp }}
        run: |
          status=0
          action-shell review --repo "$GITHUB_WORKSPACE" --base "$BASE" --fail-on high \
            --sarif review.sarif --github github.json || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          test "$status" -le 1

      - uses: actions/upload-artifact@v4
        with:
          name: review
          path: ${{ runner.temp }}/review.html

      # The token of a fork's pull request cannot write.
      - name: Post the review
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        working-directory: ${{ runner.temp }}
        run: |
          if jq --exit-status '.findings != []' review.json; then
            gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER/reviews" --input github.json --silent
          fi

      # Leave this out if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/review.sarif
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}

      - name: Fail on a high finding
        if: steps.review.outputs.status == '1'
        run: exit 1
