# SPDX-License-Identifier: GPL-2.0-or-later
# From `ptype`: exits with 2 for an array, 1 for a pointer, and else 0.
{ shape = /\]$/ ? 2 : /\*( const)?( restrict)?( &)?$/ ? 1 : 0 }
END { exit shape }
