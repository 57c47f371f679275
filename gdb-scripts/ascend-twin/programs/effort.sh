#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh effort.sh start|check GDB_PID. The check fails if gdb has computed for more than 0.3 s since the start.
now=$(sed 's/.*) //' "/proc/$2/stat" | awk '{ print $12 }')
[ "$1" = start ] && echo "$now" >"$0.start"
exit $((now - $(cat "$0.start") > 30))
