# SPDX-License-Identifier: GPL-2.0-or-later
# Reads a kernel's name K, and then its code. Exits with 1 if the code names K_origin.
NR == 1 { inner = $0 "_origin"; next }
/</ && index($0, inner) { found = 1 }
END { exit found }
