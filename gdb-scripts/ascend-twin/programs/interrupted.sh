#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh interrupted.sh PID. Succeeds if SIGINT or SIGTSTP is pending.
while read -r name mask; do
    [ "$name" = ShdPnd: ] && exit $((!(0x${mask#????????} & 0x80002)))
done <"/proc/$1/status"
exit 1
