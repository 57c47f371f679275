#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh start-timer.sh GDB_PID. Starts the timer unless it runs.
read -r pid 2>/dev/null <timer.pid && kill -0 "$pid" 2>/dev/null && exit
command -v bash >/dev/null || exit 1
trap '' INT TSTP HUP QUIT TERM
bash timer.sh "$1" </dev/null >/dev/null 2>&1 3>&- &
echo $! >timer.pid
