# SPDX-License-Identifier: GPL-2.0-or-later
# Reads `info symbol` of two addresses, and exits with 1 if they are in one function.
# It is joined into one line, in single quotes.
{ sub(/( [+] [0-9]+)? in section.*/, ""); functions += !seen[$0]++ };
END { exit functions == 1 }
