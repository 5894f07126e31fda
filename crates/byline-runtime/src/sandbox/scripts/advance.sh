# shellcheck shell=sh
# Brings a folder from the commit $1 to its branch's head, $2, and keeps what is in it besides. If
# that clashes, it fails and the files stay as they were.
apply() {
  cat >/tmp/patch
  [ ! -s /tmp/patch ] || aside apply --whitespace=nowarn "$@" /tmp/patch
}
between() {
  git diff-tree --patch --binary --no-ext-diff --no-textconv "$1" "$2"
}

git bundle unbundle /run/byline/commits.bundle >/dev/null

aside read-tree "$1"
apply --cached </run/byline/pushed.patch
pushed=$(aside write-tree)

aside read-tree "$2"
between "$1" "$(as_set_up "$1")" | apply --cached
set_up=$(aside write-tree)

between "$pushed" "$2" | apply
git update-ref refs/byline/set-up "$set_up"
git reset --quiet "$2"
