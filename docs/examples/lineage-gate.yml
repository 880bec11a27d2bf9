# Save as .github/workflows/lineage-gate.yml, and make the check "gate" required on the default branch.
# It expects DAGs in dags/, a dbt project with its profiles.yml in dbt/, and these settings:
#   variables  LINEAL_SOURCE  a pip requirement, such as "lineal @ git+https://git.example/lineal@TAG"
#              LINEAL_URL     Airflow's address
#              WAREHOUSE      such as postgres://db.example:5432/shop, without a login
#   secrets    LINEAL_TOKEN   from `lineal token create github --kind ci`
#              DBT_PASSWORD   of a read-only user, for `dbt compile`
name: Lineage gate

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
  pull_request_review:
    types: [submitted, dismissed]

# A run for an older push must not have the last word.
concurrency:
  group: lineage-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions: {}

env:
  CHANGE: ${{ github.repository }}#${{ github.event.pull_request.number }}
  LINEAL_SOURCE: ${{ vars.LINEAL_SOURCE }}

jobs:
  # Runs the pull request's code, and so never sees Lineal's token.
  scan:
    if: github.event.pull_request.state == 'open'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      WAREHOUSE: ${{ vars.WAREHOUSE }}
      # One for each connection that the DAGs use. The address is enough: nothing connects.
      AIRFLOW_CONN_WAREHOUSE: ${{ vars.WAREHOUSE }}
    steps:
      - uses: actions/checkout@v5
        with:
          # The merge of the pull request, whose first parent is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt "$LINEAL_SOURCE"
      - name: Scan the merged code, then the base
        env:
          DBT_PASSWORD: ${{ secrets.DBT_PASSWORD }}
        run: |
          scan() {
            (cd dbt && rm -rf target && dbt deps && dbt compile)
            lineal scan dags dbt --instance "$WAREHOUSE" --output "$RUNNER_TEMP/$1.jsonl"
          }
          scan head
          git checkout --quiet --force HEAD^1
          scan base
      - uses: actions/upload-artifact@v4
        with:
          name: states
          path: ${{ runner.temp }}/*.jsonl
          retention-days: 7
          overwrite: true

  gate:
    needs: scan
    # GitHub counts a skipped check as passed, so this one also runs, and fails, after a failed scan.
    if: always() && github.event.pull_request.state == 'open'
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      - if: needs.scan.result != 'success'
        run: echo "::error::The scan did not succeed." && exit 1
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$LINEAL_SOURCE"
      - uses: actions/download-artifact@v5
        with:
          name: states
      - name: Collect each reviewer's latest verdict, if it is an approval
        shell: bash
        run: |
          gh api --paginate "repos/$GH_REPO/pulls/$NUMBER/reviews" | jq --slurp --raw-output '
            add
            | map(select(.user and (.state | IN("APPROVED", "CHANGES_REQUESTED", "DISMISSED"))))
            | group_by(.user.login)[]
            | last
            | select(.state == "APPROVED" and .commit_id)
            | "\(.user.login)@\(.commit_id)"' > approvals.txt
      - name: Ask the owners
        env:
          LINEAL_URL: ${{ vars.LINEAL_URL }}
          LINEAL_TOKEN: ${{ secrets.LINEAL_TOKEN }}
          TITLE: ${{ github.event.pull_request.title }}
          LINK: ${{ github.event.pull_request.html_url }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          lineal gate base.jsonl head.jsonl --change "$CHANGE" --title="$TITLE" --url "$LINK" \
            --author "$AUTHOR" --commit "$COMMIT" --approved-by "$(cat approvals.txt)" --report review.md
      - name: Post the review
        if: ${{ !cancelled() && hashFiles('review.md') != '' }}
        run: |
          cat review.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file review.md --edit-last --create-if-none

  close:
    if: github.event.action == 'closed'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$LINEAL_SOURCE"
      - run: lineal gate --change "$CHANGE" --close
        env:
          LINEAL_URL: ${{ vars.LINEAL_URL }}
          LINEAL_TOKEN: ${{ secrets.LINEAL_TOKEN }}
