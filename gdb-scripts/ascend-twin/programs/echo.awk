# SPDX-License-Identifier: GPL-2.0-or-later
# Turns lines of text into the gdb commands that print them. The first backslash keeps leading spaces.
{ gsub(/\\/, "&&"); print "echo " (/^ / ? "\\" : "") $0 "\\n" }
