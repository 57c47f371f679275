# SPDX-License-Identifier: GPL-2.0-or-later
# From `maintenance info breakpoints`: commands that delete the cores' breakpoints on longjmp.
# `delete` takes a negative number only from a variable.
/^@host/ { host = $2 }
/^-[0-9]+ +longjmp master / && $(NF - 1) == "inf" && $NF != host { print "set $_twin_n = " $1 "\ndelete $_twin_n" }
