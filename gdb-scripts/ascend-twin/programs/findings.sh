#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh findings.sh MODE HOST_PID, in gdb's working folder. The checker writes its logs to npuchk/ in the host's.
#   start   a run begins, so the logs that are there now are not its own
#   adopt   a run is under way, so they may be
#   new     prints the findings in the logs that have changed since the last such call, if there are any
#   all     prints those of the whole run, or says that there are none
export LC_ALL=C
here=${0%/*} tab=$(printf '\t')
folder=$(readlink "/proc/$2/cwd") && ln -sfn "$folder" "$here/folder"
case $1 in
start) exec touch "$here/since.all" "$here/since.new" ;;
adopt) exec rm -f "$here/since.all" "$here/since.new" ;;
esac
[ ! -d "$here/folder" ] || cd -P "$here/folder" || exit
mode=$1
set -- -type f -name '*_npuchk.log'
[ ! -e "$here/since.$mode" ] || set -- "$@" -newer "$here/since.$mode"
logs=$(find npuchk/ "$@" 2>/dev/null | sort)
if [ -z "$logs" ]; then
    [ "$mode" = new ] || printf 'The checker has written no log of this run to %s/npuchk.\n' "$PWD"
    exit 0
fi
[ "$mode" = all ] || touch "$here/since.new"

# locate PROGRAM OFFSET...: another run of this gdb gives the source lines. A return address is just past its call.
locate() {
    program=$1
    shift
    [ -f "$program" ] || return
    for offset; do
        printf 'info line *%#x\n' $((offset - 1))
    done >"$here/lines.gdb"
    DEBUGINFOD_URLS='' "$(readlink "/proc/$PPID/exe")" -nx -batch -iex 'set auto-load off' --symbols="$program" \
        -ex 'set filename-display absolute' -ex 'set print asm-demangle on' -x "$here/lines.gdb" </dev/null 2>/dev/null
}

printf '%s\n' "$logs" | awk -f "$here/logs.awk" | while IFS=$tab read -r kind first rest; do
    if [ "$kind" = @code ]; then
        # shellcheck disable=SC2086 # the offsets are wanted as words
        locate "$first" $rest
    else
        printf '%s\t%s\t%s\n' "$kind" "$first" "$rest"
    fi
done | awk -v mode="$mode" -f "$here/names.awk" -f "$here/findings.awk"
