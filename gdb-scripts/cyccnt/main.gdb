# SPDX-License-Identifier: GPL-2.0-or-later
#
# Counts the cycles of unmodified Cortex-M firmware, through a gdb server. Start with `help cyc-measure`.
#
# It needs no Python. gdb's `continue` has no time limit and lets interrupts in, so the script runs and stops the core
# itself, through the debug registers, while gdb believes that it is stopped. Only cyc-region uses a shell.
#
# Names that start with _cyc are private. All variables are global, so each loop has a counter of its own.
# {*POINTER@COUNT}[0] reads several words at once; without the braces, a variable would get only their address.

# A start-up file may have loaded this already, and gdb would ask about each command that it redefines.
with language c -- set $_cyc_confirms = $_gdb_setting("confirm")
set confirm off
#include constants.gdb
#include language.gdb
#include core.gdb
#include motors.gdb
#include locate.gdb
#include thumb.gdb
#include server.gdb
#include comparators.gdb
#include counter.gdb
#include stops.gdb
#include calibrate.gdb
#include interrupts.gdb
#include frame.gdb
#include call.gdb
#include loop.gdb
#include report.gdb
#include measure.gdb
#include region.gdb
#include trigger.gdb
#include settings.gdb

with language c -- _cyc_initialise
with language c -- eval "set confirm %d", $_cyc_confirms
