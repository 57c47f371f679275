# SPDX-License-Identifier: GPL-2.0-or-later
# Reads `info line`, and prints a shell expression: the number of addresses (up to 2) above bit 32, and the last one.
# It is joined into one line, in single quotes.
!/contains no code/ && match($0, /address 0x[0-9a-f]+/) {
	if (!seen[at = substr($0, RSTART + 8, RLENGTH - 8)]++) places++;
};
END { print (places > 1 ? 2 : places + 0) " << 32 | " (at ? at : 0) }
