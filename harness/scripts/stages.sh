#!/bin/bash
# Named, timed steps for harness/dev. They may run side by side, and a failure in any is kept.
# All that is said of them goes to standard error, which leaves standard output to a report.

records=$(mktemp -d)
touch "$records/results"
trap 'rm -rf "$records"' EXIT

record() {
    local name=$1 began=$2 result=$3
    printf '%-6s %-15s %4d s\n' "$result" "$name" $((SECONDS - began)) |
        tee -a "$records/results" >&2
}

# shown_stage NAME COMMAND... lets the command print as it goes.
shown_stage() {
    local began=$SECONDS result=ok
    "${@:2}" || result=FAILED
    record "$1" "$began" "$result"
}

# stage NAME COMMAND... prints the command's output only if it fails.
stage() {
    shown_stage "$1" quietly "$@"
}

quietly() {
    "${@:2}" &>"$records/$1.log" </dev/null || { cat "$records/$1.log" >&2 && false; }
}

# in_spare_time COMMAND... starts it in the background, at the lowest priority.
in_spare_time() {
    {
        # Bash makes a background job deaf to Ctrl-C, and with it all that the job starts.
        trap - INT
        renice -n 19 -p "$BASHPID" >/dev/null
        "$@"
    } &
}

# failed PATTERN: whether a stage of such a name has failed.
failed() {
    grep -q "^FAILED $1 " "$records/results"
}

stop_if_failed() {
    ! failed '.*' || exit 2
}

summarize() {
    printf '\n%s\n%-22s %4d s\n' "$(sort -s -r -k 1,1 "$records/results")" 'in all' "$SECONDS" >&2
    ! failed '.*' || exit 1
}
