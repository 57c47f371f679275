# SPDX-License-Identifier: GPL-2.0-or-later
# Reads a core's index or name, and then both names of each core. Sets $_twin_found to the index, or to -1.
BEGIN { FS = "\t" }
NR == 1 { wanted = toupper($0); found = -1; next }
NR == 2 { text("first_name", $1) }
wanted == $1 || ($2 ~ /^\[/ && wanted == toupper($2)) || wanted == (NR - 2) "" || wanted == "CORE_" (NR - 2) { found = NR - 2 }
END { number("found", found); print sets }
