# shellcheck shell=sh
# Prints the messages of the commits since the commit $1, a NUL, and all that differs from $1,
# committed or not, but for the files that are as the set-up left them.
git log --reverse --no-show-signature --format=%B "$1..HEAD" 2>/dev/null | head -c 16384 | tr -d '\0'
printf '\0'
stage_all "$1"
aside diff-index --cached --name-only -z "$(as_set_up "$1")" >/tmp/changed
GIT_INDEX_FILE=/tmp/index exec xargs -0 -r git -c core.quotePath=false --literal-pathspecs \
  diff-index --cached --binary --no-ext-diff --no-textconv "$1" -- </tmp/changed
