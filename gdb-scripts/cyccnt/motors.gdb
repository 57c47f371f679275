# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Motor-control timers (ST RM0090 17.3.21, RM0364 21.3.23). In a halt they go on driving their pins.

define _cyc_read_device_id
  set $_cyc_device_id = *(unsigned *) $_cyc_idcode & 0xfff
end

# _cyc_check_timer NAME ADDRESS CLOCKS BIT ARCHITECTURE IDCODE SWIER ID...: no register that it reads changes on reading.
define _cyc_check_timer
  if $arg4 == $_cyc_architecture && $arg5 != $_cyc_idcode && !$_cyc_is_known_chip
    # On another maker's chip, that address may fault.
    set $_cyc_idcode = $arg5
    set $_cyc_device_id = 0
    _cyc_try _cyc_read_device_id
  end
  set $_cyc_i = $arg4 == $_cyc_architecture && $arg5 == $_cyc_idcode ? 7 : $argc
  while $_cyc_i < $argc
    eval "set $_cyc_n = $_cyc_device_id == $arg%d", $_cyc_i++
    set $_cyc_is_known_chip |= $_cyc_n
    set $_cyc_swier = $_cyc_n ? $arg6 : $_cyc_swier
    if $_cyc_n && !$_cyc_halts_motors && *(unsigned *) $arg2 >> $arg3 & 1
      set $_cyc_word = "$arg0"
      # HRTIM: any output in OENR. The others: MOE or AOE in BDTR, and any output in CCER.
      set $_cyc_timer = (unsigned *) $arg1
      if $_cyc_word[0] == 'H' ? $_cyc_timer[0x394 / 4] & 0xfff : $_cyc_timer[0x44 / 4] & 0xc000 && $_cyc_timer[0x20 / 4] & 0x5555
        set $_cyc_live_timer = $_cyc_word
        _cyc_lose $_cyc_MOTOR
      end
    end
  end
end

# Also sets $_cyc_is_known_chip, and its $_cyc_idcode and $_cyc_swier.
define _cyc_check_motors
  set $_cyc_idcode = $_cyc_swier = $_cyc_is_known_chip = 0
  #quote ../../openocd-scripts/cyccnt/motor-timers.txt   _cyc_check_timer 
end
