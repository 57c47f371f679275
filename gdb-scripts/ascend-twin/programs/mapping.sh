#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh mapping.sh ADDRESS, with `info proc` as input. Gives the ends of the shared mapping that holds the address, or
# zeros, and whether the mapping is one allocation of global memory.
# shellcheck disable=SC2016 # $ names gdb's variables
answer() {
    printf 'set $_twin_map_start = %d, $_twin_map_end = %d, $_twin_allocated = %d\n' "$@"
    exit
}
pid=$(sed -n 's/^process \([0-9]*\)$/\1/p')
[ -r "/proc/$pid/maps" ] && while read -r range mode _ _ _ file; do
    case $mode in
    *s) [ $((0x${range%-*} <= $1 && $1 < 0x${range#*-})) = 1 ] || continue ;;
    *) continue ;;
    esac
    case $file in
    */tmpfile_*) answer "0x${range%-*}" "0x${range#*-}" 1 ;;
    *) answer "0x${range%-*}" "0x${range#*-}" 0 ;;
    esac
done <"/proc/$pid/maps"
answer 0 0 0
