# shellcheck shell=bash
# Timed steps, some of them side by side. The script that sources this ends with a table of them.

records=$(mktemp -d)
touch "$records/times"
is_held=false
trap finish EXIT

print_time() {
  printf '%3d:%02d  %s\n' $(($1 / 60)) $(($1 % 60)) "$2"
}

# step NAME COMMAND...
#
# Ends the script, or its own lane, if the command fails or another step has failed. Bash ignores
# `set -e` inside the command, so a function that is given here must pass on its own failures.
step() {
  local name=$1 began=$SECONDS status=0 output
  shift
  [[ ! -e $records/failed ]] || exit 1

  printf '\n==> %s: %s\n' "$name" "$*"
  if $is_held; then
    output=$(mktemp "$records/output.XXXXXX")
    "$@" >"$output" 2>&1 || status=$?
  else
    "$@" || status=$?
  fi

  local took=$((SECONDS - began)) outcome=$name
  if ((status != 0)); then
    outcome="$name FAILED"
    touch "$records/failed"
  fi
  {
    flock 9
    if $is_held; then
      printf '\n==> Output of %s\n' "$name"
      cat "$output"
      rm "$output"
    fi
    print_time "$took" "$outcome" | tee --append "$records/times"
  } 9>"$records/printing"
  return "$status"
}

# together FUNCTION...
#
# Runs each function as a lane of steps, and fails if any does. A step's output is held until it
# ends, and is then printed in one piece.
together() {
  local lane lanes=() status=0
  for lane in "$@"; do
    (
      # Bash would have a background job, and all that it starts, ignore Ctrl-C.
      trap - INT QUIT
      is_held=true
      "$lane"
    ) &
    lanes+=($!)
  done
  for lane in "${lanes[@]}"; do
    wait "$lane" || status=$?
  done
  return "$status"
}

finish() {
  local status=$?
  wait
  printf '\n==> Times, in minutes and seconds. Some steps ran side by side.\n'
  cat "$records/times"
  print_time "$SECONDS" "In all$( ((status == 0)) || echo ', FAILED')"
  rm -rf "$records"
  exit "$status"
}
