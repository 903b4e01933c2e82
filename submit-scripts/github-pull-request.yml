# For the repository that holds your pipeline: copy it to .github/workflows/, and set the variables below.
# It validates, tests, and keeps one comment on the pull request that says how the numbers would move.
name: backfill
on: pull_request

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: backfill-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  CONFIG: backfill.conf
  # Where you keep backfill's archive, and a role that may only read it, the sources, the tables and the state.
  ARCHIVE: s3://my-bucket/backfill/backfill-0.1.0.tar.gz
  ROLE: arn:aws:iam::123456789012:role/backfill-reader

jobs:
  review:
    # A fork's SQL must not run with your role.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ env.ROLE }}
          aws-region: us-east-1
      - name: Fetch backfill
        run: |
          aws s3 cp "$ARCHIVE" - | tar -xz -C "$RUNNER_TEMP" --strip-components 1
          echo "$RUNNER_TEMP/submit-scripts" >> "$GITHUB_PATH"
      - name: Validate and test
        run: |
          local.sh validate --config "$CONFIG"
          local.sh test --config "$CONFIG"
      - name: Compare the last seven days
        run: local.sh diff --config "$CONFIG" --changed --start "$(date -d '7 days ago' +%F)" --markdown comment.md
      - name: Post or update the comment
        if: ${{ !cancelled() && hashFiles('comment.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          id=$(gh api --paginate "$ISSUES/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- backfill -->"))) | .id' | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@comment.md
          else
            gh api --silent "$ISSUES/$NUMBER/comments" --field body=@comment.md
          fi
