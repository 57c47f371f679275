# SPDX-License-Identifier: GPL-2.0-or-later
# From `frame`: the level of the selected frame.
/^#[0-9]/ { print "set $_twin_frame_level = " (substr($1, 2) + 0) }
