#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: sh sweep.sh. "host.pid" holds the host's pid, and 1 if gdb started it. If the host has ended, this ends the cores
# that ran free, which are in its process group, and removes the files of its global memory.
exec 2>/dev/null
read -r host started <host.pid || exit 0
read -r stat <"/proc/$host/stat" && case ${stat##*) } in [!Z]*) exit 1 ;; esac
[ "$started" = 0 ] || kill -KILL "-$host"
find /tmp/ ${TMPDIR:+"$TMPDIR/"} -maxdepth 1 -type f -user "$(id -u)" -name "tmpfile_[0-9]*_$host" -exec rm -f {} +
# The next session may have begun meanwhile.
read -r now _ <host.pid && [ "$now" = "$host" ] && : >host.pid
exit 0
