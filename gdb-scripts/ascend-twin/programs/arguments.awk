# SPDX-License-Identifier: GPL-2.0-or-later
# From `show args`: the command that sets them again.
sub(/^[^"]*"/, "") && sub(/"\.$/, "") && length() { print "set args " $0 }
