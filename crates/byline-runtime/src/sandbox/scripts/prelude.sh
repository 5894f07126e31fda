# shellcheck shell=sh
# What each of these scripts begins with. They run inside a sandbox, in its work folder, since a
# repository's own settings can run commands.
set -e
export GIT_CONFIG_GLOBAL=/dev/null

# Git with an index of its own, which leaves the agent's alone.
aside() {
  GIT_INDEX_FILE=/tmp/index git -c core.quotePath=false "$@"
}

# Stages the folder as it is, on top of the commit $1. Git would take a nested repository for a
# submodule, but goes into any folder in which the index already has a file.
stage_all() {
  aside read-tree "$1"
  empty=$(git hash-object -w --stdin </dev/null)
  while aside ls-files -z --others --exclude-standard | grep -z '/$' >/tmp/nested; do
    xargs -0 printf "100644 $empty\t%s.byline-nested\0" </tmp/nested |
      aside update-index -z --add --replace --index-info
    cmp -s /tmp/nested /tmp/nested-before && break
    mv /tmp/nested /tmp/nested-before
  done
  aside add --all
}

# The tree that the set-up made of the commit $1.
as_set_up() {
  git rev-parse --quiet --verify refs/byline/set-up || echo "$1"
}
