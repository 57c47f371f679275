# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Asking gdb's unwinder about a stop

# The caller's stack pointer, into $_cyc_n. Frames of inlined code share their PC.
define _cyc_read_caller_sp
  maintenance flush register-cache
  # With an RTOS, gdb's thread may not be the one that runs.
  if (unsigned) $pc != $_cyc_pc
    _cyc_fail
  end
  while (unsigned) $pc == $_cyc_pc
    up-silently
  end
  set $_cyc_n = (unsigned) $sp
end

# Sets $_cyc_depth to the size of the function's frame at this stop. For that, the server must see the stop.
define _cyc_measure_frame
  if $_cyc_server == $_cyc_OPENOCD
    monitor halt
    set $_cyc_masked = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  end
  _cyc_refresh_pyocd
  _cyc_try _cyc_read_caller_sp
  set $_cyc_depth = $_cyc_read_caller_sp_worked ? (long long) $_cyc_n - $_cyc_sp : 0LL
  if $_cyc_server == $_cyc_OPENOCD
    _cyc_resume_in_place
  end
end

# Only the stack shows whether an address that the user gave is a function's start.
define _cyc_check_start
  set $_cyc_is_address = 0
  _cyc_measure_frame
  if $_cyc_depth
    _cyc_lose $_cyc_INSIDE
  end
end
