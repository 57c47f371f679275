# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Moves that end at once. They go through DHCSR, since a server's own step costs an unknown number of stops.

# _cyc_read_register NUMBER: from the core itself, into $_cyc_n.
define _cyc_read_register
  set *$_cyc_DCRSR = $arg0
  set $_cyc_n = *$_cyc_DCRDR
end

define _cyc_read_pc
  _cyc_read_register 15
end

define _cyc_borrow_fpb
  set $_cyc_found_fp_ctrl = *$_cyc_FP_CTRL
  set $_cyc_found_fp_comp = *$_cyc_FP_COMP
  set $_cyc_borrows_fpb = 1
  set *$_cyc_DHCSR = $_cyc_DO_HALT | $_cyc_C_MASKINTS
end

define _cyc_aim_fpb
  set *$_cyc_FP_COMP = $_cyc_found_fp_ctrl >> 28 ? $arg0 | 1 : $arg0 & 0x1ffffffc | ($arg0 & 2 ? 0x80000001 : 0x40000001)
  set *$_cyc_FP_CTRL = 3
end

define _cyc_return_fpb
  if $_cyc_borrows_fpb
    set *$_cyc_DHCSR = $_cyc_DO_HALT | $_cyc_C_MASKINTS
    set *$_cyc_DHCSR = $_cyc_DO_HALT | $_cyc_found_mask
    set *$_cyc_FP_COMP = $_cyc_found_fp_comp
    set *$_cyc_FP_CTRL = 2 | $_cyc_found_fp_ctrl & 1
    set *$_cyc_DFSR = 3
    set $_cyc_borrows_fpb = 0
  end
end

# The server still has the registers from before the step, until its next stop.
define _cyc_step
  _cyc_borrow_fpb
  set *$_cyc_FP_CTRL = 2
  set $_cyc_server_is_stale = 1
  set *$_cyc_DHCSR = $_cyc_DO_STEP | $_cyc_C_MASKINTS
  set $_cyc_resumes = $_cyc_resumes + 1
  _cyc_return_fpb
end

# Resuming onto a breakpoint runs no instruction, so the counter shows what a stop costs.
define _cyc_calibrate
  _cyc_borrow_fpb
  _cyc_aim_fpb $_cyc_pc
  set $_cyc_cost_min = 0xffffffffLL
  set $_cyc_cost_max = 0LL
  set $_cyc_try = 0
  _cyc_look
  while $_cyc_try < 5 && !$_cyc_lost
    set $_cyc_before = *$_cyc_CYCCNT
    set *$_cyc_DHCSR = $_cyc_DO_RUN | $_cyc_C_MASKINTS
    set $_cyc_cost = (long long) (*$_cyc_CYCCNT - $_cyc_before)
    set $_cyc_cost_min = $_cyc_cost < $_cyc_cost_min ? $_cyc_cost : $_cyc_cost_min
    set $_cyc_cost_max = $_cyc_cost > $_cyc_cost_max ? $_cyc_cost : $_cyc_cost_max
    set $_cyc_try = $_cyc_try + 1
    set $_cyc_resumes = $_cyc_resumes + 1
  end
  _cyc_return_fpb
  _cyc_read_pc
  set $_cyc_server_is_stale = $_cyc_n != $_cyc_pc
  _cyc_look
  if $_cyc_server_is_stale && !$_cyc_lost
    set $_cyc_lost = $_cyc_STRAY
  end
  set $_cyc_calibrated = !$_cyc_lost
end

# ---- Running

# Reads the counters, then the signs that they cannot be believed.
define _cyc_look
  set $_cyc_pc = (unsigned) $pc
  set $_cyc_thread = $_thread
  set $_cyc_cyccnt = *$_cyc_CYCCNT
  set $_cyc_exccnt = *$_cyc_EXCCNT
  set $_cyc_sleepcnt = *$_cyc_SLEEPCNT
  if $_cyc_in_call && $_cyc_guard[2] & $_cyc_MATCHED
    set $_cyc_lost = $_cyc_WRITTEN
  end
  if !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
    set $_cyc_lost = $_cyc_STOPPED
  end
  set $_cyc_dhcsr = *$_cyc_DHCSR
  set $_cyc_ran_away = !($_cyc_dhcsr & $_cyc_S_HALT)
  if $_cyc_ran_away || $_cyc_dhcsr & $_cyc_S_RESET_ST || *$_cyc_DFSR & $_cyc_VCATCH || $_cyc_guard[0] != (unsigned) $_cyc_CYCCNT
    set $_cyc_lost = $_cyc_RESET
    set $_cyc_set_primask = 0
    set $_cyc_holds_irqs = 0
  end
  if $_cyc_quit
    set $_cyc_lost = $_cyc_QUIT
  end
end

# Unlike continue, a jump to where the core is never steps over a breakpoint first. It writes no register.
define _cyc_go
  eval "hbreak *0x%x", $_cyc_goal
  set $_cyc_breakpoint = $bpnum
  jump *$pc
  set $_cyc_server_is_stale = 0
  set $_cyc_resumes = $_cyc_resumes + 1
  _cyc_remove_breakpoint
end

# _cyc_identify PAIRING: sets $_cyc_n to what marks this activation.
define _cyc_identify
  set $_cyc_n = $arg0 == $_cyc_BY_SP ? (unsigned) $sp : $arg0 == $_cyc_BY_EXCEPTION ? *$_cyc_ICSR & 0x1ff : 0
  if $arg0 == $_cyc_BY_FRAME
    _cyc_number _cyc_ask_frame 3 -
  end
end

define _cyc_check_bkpt
  with trust-readonly-sections off -- set $_cyc_n = $_cyc_pc < 0xe0000000 ? *(unsigned short *) $_cyc_pc : 0
  if $_cyc_n >> 8 == 0xbe
    set $_cyc_lost = $_cyc_BKPT
  end
end

# _cyc_run_to ADDRESS PAIRING MARK, or until something is lost.
define _cyc_run_to
  set $_cyc_goal = $arg0
  set $_cyc_arrived = 0
  while !$_cyc_arrived && !$_cyc_lost
    if $_cyc_pc == $_cyc_goal
      # After a dash the server holds a PC to write back, which would undo the step.
      if $_cyc_server_is_stale
        _cyc_go
      end
      _cyc_step
    end
    _cyc_go
    _cyc_look
    if !$_cyc_lost && $_cyc_pc == $_cyc_goal
      _cyc_identify $arg1
      set $_cyc_arrived = $_cyc_n == $arg2
    end
    if !$_cyc_lost && $_cyc_pc != $_cyc_goal
      _cyc_check_bkpt
      set $_cyc_lost = $_cyc_lost ? $_cyc_lost : $_cyc_STRAY
    end
  end
end

# Sets $_cyc_seconds since the last tick, up to 255. $_cyc_wall_clock holds 16 bits of this computer's clock.
define _cyc_tick
  _cyc_number _cyc_ask_seconds 1 -
  set $_cyc_seconds = $_cyc_n
  set $_cyc_wall_clock = $_cyc_wall_clock + $_cyc_seconds
  if $_cyc_seconds == 255
    _cyc_number _cyc_ask_time 2 -
    set $_cyc_wall_clock = $_cyc_n
  end
end

# Starts counting at this stop, with a watchpoint on the firmware's writes to the counter.
define _cyc_start_span
  set $_cyc_guard[2] = $_cyc_part >> 8 == 0xc ? 6 : 0x815
  set $_cyc_in_call = 1
  set $_cyc_start_cyccnt = $_cyc_cyccnt
  set $_cyc_start_exccnt = $_cyc_exccnt
  set $_cyc_start_sleepcnt = $_cyc_sleepcnt
  set $_cyc_start_resumes = $_cyc_resumes
  _cyc_tick
end

# Sets $_cyc_raw and $_cyc_stops. gdb cannot read the counter while the core runs, so this computer's clock must
# rule out a whole wrap.
define _cyc_end_span
  set $_cyc_guard[2] = 0
  set $_cyc_raw = (long long) ($_cyc_cyccnt - $_cyc_start_cyccnt)
  set $_cyc_stops = $_cyc_resumes - $_cyc_start_resumes
  _cyc_tick
  set $_cyc_most = ($_cyc_seconds + 1) * ($_cyc_hz ? 1.25 * $_cyc_hz : 1e9)
  if !$_cyc_lost && ($_cyc_seconds == 255 || $_cyc_most > $_cyc_raw + 4294967296.0)
    set $_cyc_lost = $_cyc_TOO_LONG
  end
end

# ---- Dashes. A server may take 100 ms to tell of a stop, so the way from one call to the next goes through DHCSR.
# Nothing is counted on that way, so whatever the server does meanwhile changes no figure.

# OpenOCD never answers a continue while it believes that the core runs, and it ignores register writes just as long.
# So once it takes the PC that the core has anyway, it is ready.
define _cyc_offer_pc
  maintenance flush register-cache
  if (unsigned) $pc != $_cyc_from
    set $pc = $_cyc_from
    maintenance flush register-cache
  end
  set $_cyc_settled = (unsigned) $pc == $_cyc_from
  if !$_cyc_settled
    pipe echo | sleep 0.02
  end
end

# Anywhere else the PC is left alone, since OpenOCD would skip a BKPT there. The server gets the time to poll, to
# handle a reset, or to serve semihosting and resume the core.
define _cyc_sit_out_polls
  set $_cyc_may_dash = 0
  set $_cyc_halted_at = $_cyc_n
  pipe echo | sleep 0.3
  maintenance flush register-cache
  if *$_cyc_DHCSR & $_cyc_S_HALT
    _cyc_read_pc
    set $_cyc_settled = $_cyc_n == $_cyc_halted_at
  end
end

# Halts the core, and waits for a server whose poll saw it run.
define _cyc_end_dash
  set $_cyc_offers = $_cyc_settled = 0
  while $_cyc_in_dash && !$_cyc_settled
    set *$_cyc_DHCSR = $_cyc_DO_HALT
    _cyc_read_pc
    if $_cyc_n == $_cyc_from && $_cyc_offers < 50
      set $_cyc_offers = $_cyc_offers + 1
      _cyc_offer_pc
    else
      _cyc_sit_out_polls
    end
  end
  set $_cyc_in_dash = 0
end

# Sets $_cyc_arrived at the entry. One miss ends the dashes. It watches DFSR, since a read of DHCSR would hide a
# reset from the server.
define _cyc_dash
  _cyc_borrow_fpb
  _cyc_aim_fpb $_cyc_from
  set *$_cyc_DFSR = 7
  set *$_cyc_DHCSR = $_cyc_DO_HALT
  set $_cyc_server_is_stale = $_cyc_in_dash = 1
  set *$_cyc_DHCSR = $_cyc_DO_RUN
  set $_cyc_resumes = $_cyc_resumes + 1
  set $_cyc_try = 0
  while $_cyc_try < 200 && !(*$_cyc_DFSR & $_cyc_ANY_HALT)
    set $_cyc_try = $_cyc_try + 1
  end
  _cyc_end_dash
  _cyc_return_fpb
  _cyc_look
  if !$_cyc_lost && $_cyc_pc == $_cyc_from
    # A handler is timed with PRIMASK set, for which the server needs all of its registers fresh.
    _cyc_read_register 14
    if $_cyc_n >> 24 == 0xff
      set $_cyc_goal = $_cyc_from
      _cyc_go
      _cyc_look
    end
    set $_cyc_arrived = $_cyc_pc == $_cyc_from
  end
  if !$_cyc_lost && !$_cyc_arrived
    _cyc_check_bkpt
  end
end

define _cyc_run_to_entry
  set $_cyc_arrived = 0
  if $_cyc_may_dash && $_cyc_calibrated && $_cyc_is_fresh && !$_cyc_masks && !$_cyc_found_mask
    _cyc_dash
  end
  if !$_cyc_arrived
    _cyc_run_to $_cyc_from $_cyc_ANY 0
  end
end

