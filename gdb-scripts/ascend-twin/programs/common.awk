# SPDX-License-Identifier: GPL-2.0-or-later
# Shared by the programs that answer with gdb commands.

# Text from the program as a gdb string. It may later be part of a command, so it keeps no way to run anything.
function quoted(string) { gsub(/[\\"$]/, "?", string); return "\"" string "\"" }

# These gather assignments in `sets`. They make one command, which gdb runs much faster than many.
function number(name, value) { sets = sets (sets == "" ? "set " : ", ") "$_twin_" name " = " value }
function text(name, string) { number(name, quoted(string)) }
