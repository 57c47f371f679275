#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh children.sh PID. Lists the children that run the same program, oldest first; 0 for one that is dead or held.
# shellcheck disable=SC2016 # $ names gdb's variables
[ -d "/proc/$1" ] || { echo 'set $_twin_children = -1'; exit; }
cat /proc/[0-9]*/stat 2>/dev/null | awk -v parent="$1" -v own="$(cat "/proc/$1/comm")" '
    { pid = $1; same = index($0, "(" own ") "); sub(/.*\) /, "") }
    same && $2 == parent { print $20, pid, $1 }' | sort -k1,1n -k2,2n | awk '
    { printf "set $_twin_child_%d = %d\n", NR - 1, ($3 ~ /[Zt]/ ? 0 : $2) }
    END { printf "set $_twin_children = %d\n", NR }'
