# SPDX-License-Identifier: GPL-2.0-or-later
#
# Debugs all cores of an Ascend C program built for the CPU as one program. Start with `help twin-run`.
#
# The runtime forks one process for each core. gdb holds them all, and runs one at a time for a short slice, so that
# a core that waits for the others cannot block the session. Nothing is written into the program.
#
# gdb's language cannot read text and has no clock. So short awk programs turn gdb's own output into `set` commands,
# and a shell loop ends each slice with SIGURG, which a process ignores if it ever gets one. Those programs stand at
# the end of this file.
#
# Names that start with _twin are private. All variables are global, so each loop has a counter of its own.

# An older gdb still loads the file, since that may be part of its start-up, and refuses the commands.
init-if-undefined $_gdb_major = 0
set $_twin_usable = $_gdb_major >= 11, $_twin_confirms = 0

# A start-up file may have loaded this already, and gdb would ask about each command that it redefines.
if $_gdb_major >= 9
  set $_twin_confirms = $_gdb_setting("confirm")
  set confirm off
end

#include state.gdb

#include language.gdb

#include session.gdb

#include stack.gdb

#include move.gdb

#include identity.gdb

#include probe.gdb

#include gather.gdb

#include host.gdb

#include turn.gdb

#include schedule.gdb

#include drive.gdb

#include places.gdb

#include each.gdb

#include tensor.gdb

#include golden.gdb

#include queue.gdb

#include watch.gdb

#include failures.gdb

#include attach.gdb

#include hooks.gdb

#include programs.gdb

if $_twin_confirms
  set confirm on
end
