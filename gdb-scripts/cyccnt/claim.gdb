# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Taking the core, and giving it back

# A breakpoint with a condition, or a dprintf, stops the core without our knowing, and each stop adds cycles.
define _cyc_suspend_breakpoints
  set $_cyc_last_breakpoint = $bpnum
  set $_cyc_n = !$_isvoid($bpnum)
  while $_cyc_n
    _cyc_number _cyc_ask_enabled_breakpoint 2 -
    if $_cyc_n
      eval "set $_cyc_suspended_%d = $_cyc_n", $_cyc_suspended
      set $_cyc_suspended = $_cyc_suspended + 1
      disable $_cyc_n
    end
  end
end

# Also after a reset. Servers swallow DHCSR's reset flag, so resets are caught at their vector; and the guard's
# address stays set, since a server that handles a reset clears it.
define _cyc_arm
  set $_cyc_n = *$_cyc_DHCSR
  _cyc_turn_on
  set *$_cyc_DWT_CTRL |= $_cyc_EVENT_COUNTERS
  set *$_cyc_DEMCR |= $_cyc_VC_CORERESET
  set *$_cyc_DFSR = $_cyc_VCATCH
  set $_cyc_guard[2] = 0
  set $_cyc_guard[1] = 0
  set $_cyc_guard[0] = (unsigned) $_cyc_CYCCNT
  set $_cyc_n = $_cyc_guard[2]
  set $_cyc_lost = 0
  set $_cyc_trusted = 0
end

define _cyc_claim
  set $_cyc_found_mask = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  set $_cyc_found_events = *$_cyc_DWT_CTRL & $_cyc_EVENT_COUNTERS
  set $_cyc_found_catch = *$_cyc_DEMCR & $_cyc_VC_CORERESET
  set $_cyc_claimed = 1
  # Ctrl-C makes the core stop, often at our own breakpoint, and the script would go on.
  catch signal SIGINT
  set $_cyc_catchpoint = $bpnum
  eval "condition %d ($_cyc_quit = 1)", $bpnum
  _cyc_arm
end

define _cyc_remove_breakpoint
  if $_cyc_breakpoint
    delete $_cyc_breakpoint
    set $_cyc_breakpoint = 0
  end
end

define _cyc_unmask
  if $_cyc_set_primask
    set $primask = 0
    set $_cyc_set_primask = 0
    # A server writes registers only when it resumes the core, and may end before that. PRIMASK is bit 0 of number 20.
    set *$_cyc_DCRSR = 20
    set *$_cyc_DCRDR = *$_cyc_DCRDR & ~1
    set *$_cyc_DCRSR = 0x10000 | 20
  end
end

define _cyc_release_target
  _cyc_end_dash
  _cyc_return_fpb
  _cyc_let_irqs_go
  set $_cyc_guard[2] = 0
  if $_cyc_server_is_stale
    _cyc_read_pc
    set $_cyc_goal = $_cyc_n
    _cyc_go
  end
  _cyc_unmask
  set $_cyc_guard[0] = 0
  set *$_cyc_DEMCR = *$_cyc_DEMCR & ~$_cyc_VC_CORERESET | $_cyc_found_catch
  set *$_cyc_DWT_CTRL = *$_cyc_DWT_CTRL & ~$_cyc_EVENT_COUNTERS | $_cyc_found_events
end

define _cyc_release
  _cyc_remove_breakpoint
  if $_cyc_catchpoint
    delete $_cyc_catchpoint
    set $_cyc_catchpoint = 0
  end
  if $_cyc_claimed && $_thread
    eval "thread %d", $_cyc_thread
    eval "thread apply %d -s _cyc_release_target", $_cyc_thread
  end
  set $_cyc_claimed = 0
  while $_cyc_suspended
    set $_cyc_suspended = $_cyc_suspended - 1
    eval "enable $_cyc_suspended_%d", $_cyc_suspended
  end
  set $bpnum = $_cyc_last_breakpoint
end

