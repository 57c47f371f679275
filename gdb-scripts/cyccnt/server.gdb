# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The gdb server. It must not take the script's stops for its own, and must have fresh registers afterwards.
#
# OpenOCD polls the core, so that is turned off. It resumes the core once, which writes the registers that gdb has
# changed, and then believes that the core runs. pyOCD keeps registers and RAM until it resumes the core itself.
# st-util keeps nothing, and any other server is taken to be like it.

define _cyc_write_as_openocd
  monitor mww 0xe000edf8 1
end

define _cyc_write_as_pyocd
  monitor write32 0xe000edf8 2
end

# Each has its own command to write a word; DCRDR shows which one worked.
define _cyc_identify_server
  _cyc_put $_cyc_DCRDR 0
  _cyc_try _cyc_write_as_openocd
  if *$_cyc_DCRDR != $_cyc_OPENOCD
    _cyc_try _cyc_write_as_pyocd
  end
  set $_cyc_server = *$_cyc_DCRDR == $_cyc_OPENOCD || *$_cyc_DCRDR == $_cyc_PYOCD ? *$_cyc_DCRDR : 0
end

# If gdb is killed, or runs the core before the script has tidied up, OpenOCD undoes the writes in its list.
define _cyc_silence_openocd
  monitor proc _cyc_give_back {} { \
    if {[info exists ::_cyc_undo]} {set undo $::_cyc_undo; unset ::_cyc_undo; halt; poll on; foreach {a v} $undo {mww $a $v}} \
  }
  monitor apply {{core} {foreach event {gdb-start gdb-detach} { \
    set script [$core cget -event $event]; \
    if {![string match *_cyc_give_back* $script]} {$core configure -event $event "_cyc_give_back\n$script"} \
  }}} [target current]
  monitor set _cyc_undo {}; poll off
end

# _cyc_undo_with ADDRESS VALUE
define _cyc_undo_with
  if $_cyc_server == $_cyc_OPENOCD
    eval "monitor lappend _cyc_undo %u %u; list", (unsigned) ($arg0), (unsigned) ($arg1)
  end
end

define _cyc_resume_by_server
  if $_cyc_server == $_cyc_OPENOCD
    monitor if {[[target current] curstate] eq "halted"} resume
  else
    monitor go
  end
  _cyc_note_server_resume
end

define _cyc_note_server_resume
  set $_cyc_halted = 0
  set $_cyc_masked = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  set $_cyc_resumes++
  set $_cyc_stops++
end

# The server resumes the core onto a breakpoint where it is. Pending interrupts run meanwhile.
define _cyc_resume_in_place
  _cyc_set_mask 0
  _cyc_set_breakpoint 0 $_cyc_pc
  _cyc_resume_by_server
  eval "_cyc_run_to %u %u", $_cyc_pc, $_cyc_sp
end

define _cyc_refresh_pyocd
  if $_cyc_server == $_cyc_PYOCD && $_cyc_pc < $_cyc_reach
    _cyc_resume_in_place
  end
end

# gdb has no clock, so $_cyc_ms counts the server's sleeps, and 1 ms for each poll.
# OpenOCD's own sleep sends keep-alive packets, and gdb loses step with the server if one follows a Ctrl-C.
define _cyc_sleep
  if $_cyc_server == $_cyc_OPENOCD
    eval "monitor if {[catch {after %d}]} {sleep %d}", $arg0, $arg0
  end
  if $_cyc_server == $_cyc_PYOCD
    eval "monitor sleep %d", $arg0
  end
  set $_cyc_ms += $_cyc_server ? $arg0 : 0
end

define _cyc_read_system_core_clock
  set $_cyc_likely_hz = (unsigned) SystemCoreClock
end

# Other servers cannot sleep, and a poll of st-util takes 90 ms. There, the core's cycles tell the time.
define _cyc_guess_clock
  set $_cyc_likely_hz = $_cyc_hz
  if !$_cyc_server && !$_cyc_hz
    _cyc_try _cyc_read_system_core_clock
  end
  set $_cyc_likely_hz = $_cyc_likely_hz >= 1000 ? $_cyc_likely_hz : 32000000
  set $_cyc_poll_ms = $_cyc_server ? 0 : 20
end

# After a poll of the running core. While it sleeps, the last answer stands.
define _cyc_count_poll_time
  if !$_cyc_server && !$_cyc_slept && $_cyc_polls > 2 && $_cyc_cycles > $_cyc_polled_cycles
    set $_cyc_poll_ms = 1000 * ($_cyc_cycles - $_cyc_polled_cycles) / $_cyc_likely_hz
  end
  set $_cyc_polled_cycles = $_cyc_cycles
  set $_cyc_ms += $_cyc_poll_ms
end

# OpenOCD serves a semihosting call, if it has been told to, when it polls. Sets $_cyc_n if it has.
define _cyc_ask_to_serve
  set $_cyc_n = 0
  if $_cyc_server == $_cyc_OPENOCD
    monitor mww 0xe000edf8 [string match *enabled* [arm semihosting]]
    set $_cyc_n = *$_cyc_DCRDR == 1
  end
end

define _cyc_serve_semihosting
  monitor [target current] arp_poll
  _cyc_resume_by_server
end
