# shellcheck shell=sh
# Runs the set-up $1, and notes what it has made of the commit $2.
(
  unset GIT_CONFIG_GLOBAL
  /bin/sh -c "$1"
)
[ -n "$2" ] || exit 0
stage_all "$2"
git update-ref refs/byline/set-up "$(aside write-tree)"
