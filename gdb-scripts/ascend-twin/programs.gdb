# SPDX-License-Identifier: GPL-2.0-or-later
# The shell and awk programs, which _twin-install writes to files. A help text is the only place where gdb keeps lines as
# they are written.

define _twin-programs
end
document _twin-programs
Private: the small programs that the twin commands write to their folder.
## arguments.awk
#include programs/arguments.awk
## call.awk
#include programs/call.awk
## children.sh
#include programs/children.sh
## common.awk
#include programs/common.awk
## compare.awk
#include programs/compare.awk
## compare.sh
#include programs/compare.sh
## conditions.awk
#include programs/conditions.awk
## displays.awk
#include programs/displays.awk
## effort.sh
#include programs/effort.sh
## element.awk
#include programs/element.awk
## file.sh
#include programs/file.sh
## find.awk
#include programs/find.awk
## findings.awk
#include programs/findings.awk
## findings.sh
#include programs/findings.sh
## formats.awk
#include programs/formats.awk
## group.awk
#include programs/group.awk
## inferiors.awk
#include programs/inferiors.awk
## interrupted.sh
#include programs/interrupted.sh
## level.awk
#include programs/level.awk
## logs.awk
#include programs/logs.awk
## longjmp.awk
#include programs/longjmp.awk
## mapping.sh
#include programs/mapping.sh
## move.awk
#include programs/move.awk
## names.awk
#include programs/names.awk
## numbers.awk
#include programs/numbers.awk
## shape.awk
#include programs/shape.awk
## stack.awk
#include programs/stack.awk
## start-timer.sh
#include programs/start-timer.sh
## sweep.sh
#include programs/sweep.sh
## table.awk
#include programs/table.awk
## tensor.awk
#include programs/tensor.awk
## timer.sh
#include programs/timer.sh
## waits.awk
#include programs/waits.awk
## wrapper.awk
#include programs/wrapper.awk
end
